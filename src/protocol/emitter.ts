type Listener<Data extends unknown[]> = (...data: Data) => void;

/** Calls listeners in the order in which they came. One that throws is reported, and the others still hear. */
export class Emitter<Events extends { [Name in keyof Events]: unknown[] }> {
  private readonly listeners = new Map<keyof Events, Set<Listener<never>>>();

  constructor(private readonly report: (error: unknown) => void) {}

  /** Returns a function that stops listening. */
  on<Name extends keyof Events>(name: Name, listener: Listener<Events[Name]>): () => void {
    const listeners = this.listeners.get(name) ?? new Set();
    this.listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  emit<Name extends keyof Events>(name: Name, ...data: Events[Name]): void {
    for (const listener of [...(this.listeners.get(name) ?? [])]) {
      this.safely(() => (listener as Listener<Events[Name]>)(...data));
    }
  }

  protected safely(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.report(error);
    }
  }
}
