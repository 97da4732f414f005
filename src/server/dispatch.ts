import { type MethodName, methods } from "../protocol/catalogue.js";
import { ShoninError } from "../protocol/errors.js";
import type { Method } from "../protocol/method.js";
import { parseWith } from "../protocol/validate.js";
import type { Caller, Feature, Visitor } from "./feature.js";
import type { ServerNeeds } from "./needs.js";

type Handler = (params: unknown, caller: Visitor) => unknown;

/** The one door to every method, for HTTP and the socket alike: role, then parameters, then handler. */
export class Dispatcher {
  private readonly handlers: Map<string, Handler>;

  constructor(
    private readonly needs: ServerNeeds,
    features: Feature[],
  ) {
    this.handlers = new Map(
      features.flatMap(({ handlers }) => Object.entries(handlers ?? {}) as [string, Handler][]),
    );
  }

  describe(name: string): Method {
    if (!this.handlers.has(name)) throw new ShoninError("not_found", "There is no such method.");
    return methods[name as MethodName];
  }

  /** `params` is read only once the caller may call the method. */
  async call(name: string, params: () => unknown, caller: Visitor | Caller): Promise<unknown> {
    const method = this.describe(name);
    if (method.roles !== "anyone") {
      const credential = "credential" in caller && this.needs.credentials.get(caller.credential.id);
      if (!credential) throw new ShoninError("unauthenticated");
      if (!method.roles.includes(credential.role)) {
        throw new ShoninError("forbidden", `The credential of a ${credential.role} may not call ${name}.`);
      }
    }
    return this.handlers.get(name)?.(parseWith(method.params, params()), caller);
  }

  /** What the caller is told. An unforeseen failure is logged, and its details stay here. */
  publicError(err: unknown): ShoninError {
    if (err instanceof ShoninError && err.code !== "storage_failed") return err;
    this.needs.logger.error({ err }, "a call failed");
    return err instanceof ShoninError ? err : new ShoninError("internal");
  }
}
