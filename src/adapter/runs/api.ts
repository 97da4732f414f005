// Hermes's /v1/runs. Unknown events and fields are passed over, since later releases add them.
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { escapeLine } from "../../consent/index.js";
import { limits } from "../../protocol/constants.js";
import { ShoninError } from "../../protocol/errors.js";

const RunEvent = z.object({
  event: z.string(),
  tool: z.string().nullish(),
  preview: z.string().nullish(),
  error: z.unknown().optional(),
  output: z.string().nullish(),
  command: z.string().optional(),
  description: z.string().optional(),
  pattern_keys: z.array(z.string()).optional(),
  choices: z.array(z.string()).optional(),
  smart_denied: z.boolean().optional(),
  choice: z.string().optional(),
  resolved: z.number().optional(),
  /** The plugin's stamp on the queue entry. */
  shonin_id: z.string().optional(),
  /** Hermes's own id for the entry, where it has one. */
  request_id: z.string().optional(),
  /** The same id in the newer form of a run's approval, which an answer must give with its generation. */
  prompt_id: z.string().optional(),
  execution_generation: z.number().optional(),
});
export type RunEvent = z.infer<typeof RunEvent>;

const RunState = z.object({
  status: z.string(),
  last_event: z.string().nullish(),
  updated_at: z.number().optional(),
  output: z.string().nullish(),
  error: z.unknown().optional(),
});
export type RunState = z.infer<typeof RunState>;

const Capabilities = z.object({ features: z.record(z.string(), z.unknown()) });
/** The newer form has a `status` in place of the count. */
const Answered = z.union([
  z.object({ resolved: z.number(), request_id: z.string().optional() }),
  z.object({ status: z.enum(["resolved", "already_resolved"]), prompt_id: z.string() }),
]);
const Refusal = z.object({ error: z.object({ message: z.string(), code: z.string().nullish() }) });

/** Which of a run's asks an answer is for. With no field, it is the oldest. */
export interface AnswerTarget {
  /** Older releases ignore it. Only an echo shows that it was heeded. */
  request_id?: string;
  execution_generation?: number;
  resolve_all?: true;
}

const REQUEST_MS = 8000;
/** Hermes sends a keepalive every 30 s. */
export const STREAM_SILENCE_MS = 45_000;

/** `hermesCode` is Hermes's own, or null when no reply of Hermes's came: then it may have acted. */
export class HermesError extends ShoninError {
  constructor(
    readonly hermesCode: string | null,
    message: string,
  ) {
    super(hermesCode === "rate_limit_exceeded" ? "rate_limited" : "gateway_error", message);
  }
}

export class HermesApi {
  constructor(
    private readonly url: string,
    private readonly key: string,
  ) {}

  /** Throws if this Hermes takes no approvals. */
  async features(): Promise<Record<string, unknown>> {
    const { features } = await this.request(Capabilities, "GET", "/v1/capabilities");
    const missing = ["approval_events", "run_approval_response"].filter((name) => features[name] !== true);
    if (missing.length > 0) {
      throw new HermesError("unsupported", `The Hermes at ${this.url} lacks ${missing.join(" and ")}.`);
    }
    return features;
  }

  async start(input: string): Promise<string> {
    return (
      await this.request(z.object({ run_id: z.string().regex(/^[\w-]+$/) }), "POST", "/v1/runs", { input })
    ).run_id;
  }

  state(run: string): Promise<RunState> {
    return this.request(RunState, "GET", `/v1/runs/${run}`);
  }

  async stop(run: string): Promise<void> {
    await this.request(z.unknown(), "POST", `/v1/runs/${run}/stop`, {});
  }

  /** Resolves with how many asks it settled, and with the id that Hermes echoed, if any. */
  async answer(
    run: string,
    choice: string,
    target: AnswerTarget,
  ): Promise<{ resolved: number; echo?: string }> {
    const reply = await this.request(Answered, "POST", `/v1/runs/${run}/approval`, { choice, ...target });
    if ("resolved" in reply) return { resolved: reply.resolved, echo: reply.request_id };
    if (reply.status === "resolved") return { resolved: 1, echo: reply.prompt_id };
    throw new HermesError("approval_not_pending", "That ask has already been answered.");
  }

  /** A run's stream can be read only once. It throws if the stream breaks or goes silent. */
  async *events(run: string, stopped: AbortSignal, silenceMs = STREAM_SILENCE_MS): AsyncGenerator<RunEvent> {
    const cut = new AbortController();
    const abort = (): void => cut.abort();
    const silence = setTimeout(abort, silenceMs);
    stopped.addEventListener("abort", abort);
    try {
      const { body } = await this.fetch("GET", `/v1/runs/${run}/events`, undefined, cut.signal);
      const data: string[] = [];
      const parser = createParser({ onEvent: (event) => data.push(event.data) });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let pending = 0;
      for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
        silence.refresh();
        parser.feed(chunk.value);
        pending = data.length > 0 ? 0 : pending + chunk.value.length;
        if (pending > limits.sourceFrameBytes) throw new HermesError(null, "An event is too large.");
        // An event that cannot be read might have been an ask, so it breaks the stream.
        for (const text of data.splice(0)) yield RunEvent.parse(JSON.parse(text));
      }
    } finally {
      clearTimeout(silence);
      stopped.removeEventListener("abort", abort);
      abort();
    }
  }

  private async request<T>(schema: z.ZodType<T>, method: string, path: string, body?: object): Promise<T> {
    const response = await this.fetch(method, path, body, AbortSignal.timeout(REQUEST_MS));
    const parsed = schema.safeParse(await response.json().catch(() => undefined));
    if (!parsed.success) throw new HermesError(null, `${this.url}${path} did not answer as Hermes does.`);
    return parsed.data;
  }

  private async fetch(
    method: string,
    path: string,
    body: object | undefined,
    signal: AbortSignal,
  ): Promise<Response> {
    const response = await fetch(`${this.url.replace(/\/+(v1\/*)?$/, "")}${path}`, {
      method,
      headers: { authorization: `Bearer ${this.key}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      redirect: "error",
      signal,
    }).catch(() => {
      throw new HermesError(null, `Hermes does not answer at ${this.url}.`);
    });
    if (response.ok) return response;
    const refusal = Refusal.safeParse(await response.json().catch(() => undefined)).data?.error;
    if (!refusal || response.status >= 500)
      throw new HermesError(null, `${this.url} answered ${response.status}.`);
    const code = refusal.code ?? "refused";
    throw new HermesError(code, escapeLine(`Hermes refused (${code}): ${refusal.message}`));
  }
}
