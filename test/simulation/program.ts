import assert from "node:assert/strict";

interface Request {
  params: any;
  /** The verdict that it acted on. */
  verdict?: any;
  confirmed?: boolean;
  /** It gave up, or was told that the ask is over. */
  over?: boolean;
}

/** A program on the socket, as the SDK behaves. It knows what really happened. */
export class ModelProgram {
  readonly requests = new Map<string, Request>();
  /** Null while it has no connection. */
  private link: { peer: any; inbox: any[]; end(): void; handlers: any } | null = null;

  constructor(private readonly credential: { id: string; name: string; role: "source" }) {}

  get isConnected() {
    return this.link !== null;
  }

  get hasMail() {
    return Boolean(this.link?.inbox.length);
  }

  /** On a new connection it pays the receipts that it owes, and raises again what still waits. */
  connect(handlers) {
    this.cut();
    const inbox: any[] = [];
    let end = () => {};
    const closed = new Promise<void>((resolve) => (end = resolve));
    this.link = {
      peer: { credential: this.credential, closed, send: (frame) => inbox.push(JSON.parse(frame)) },
      inbox,
      end,
      handlers,
    };
    for (const request of this.requests.values()) {
      if (request.verdict && !request.confirmed) this.confirm(request);
      else if (!request.verdict && !request.over) this.send(request);
    }
  }

  /** Its credential is revoked, so it gives up on all that it has asked. */
  shutOut() {
    this.cut();
    for (const request of this.requests.values()) request.over = true;
  }

  /** `quietly` is for a bridge that is dead, and so hears nothing. */
  cut(quietly = false) {
    if (!quietly) this.link?.end();
    this.link = null;
  }

  raise(command: string, waitMs: number) {
    const call = { tool: "Bash", arguments: { command } };
    const params = {
      agent: "script",
      request: `r${this.requests.size}`,
      subject: { call },
      session: "s",
      waitMs,
    };
    this.requests.set(params.request, { params });
    this.send(this.requests.get(params.request) as Request);
  }

  hear() {
    const { event, data } = this.link?.inbox.shift() ?? {};
    const request = this.requests.get(data?.request);
    if (!request || request.over) return;
    if (event === "source.ended") request.over = !request.verdict;
    else {
      assert(!request.verdict, "a program was sent a second verdict");
      request.verdict = data;
      this.confirm(request);
    }
  }

  private send(request: Request) {
    this.call("source.raise", request.params)?.then(
      ({ ending }) => (request.over ||= Boolean(ending) && !request.verdict),
      () => (request.over ||= !request.verdict),
    );
  }

  private confirm(request: Request) {
    this.call("source.confirm", request.verdict)?.then(
      () => (request.confirmed = true),
      () => {},
    );
  }

  private call(method, params) {
    const { link } = this;
    return (
      link &&
      Promise.resolve().then(() =>
        link.handlers[method](params, { credential: this.credential, peer: link.peer }),
      )
    );
  }
}
