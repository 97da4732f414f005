import { useEffect, useState } from "preact/hooks";

/** The running service worker: undefined until that is known, and null where the browser allows none. */
export function useWorker(): ServiceWorkerRegistration | null | undefined {
  const [registration, setRegistration] = useState<ServiceWorkerRegistration | null>();
  useEffect(() => {
    const { serviceWorker } = navigator;
    if (!serviceWorker) return setRegistration(null);
    serviceWorker
      .register("/sw.js")
      .then(() => serviceWorker.ready)
      .then(setRegistration, () => setRegistration(null));
  }, []);
  return registration;
}
