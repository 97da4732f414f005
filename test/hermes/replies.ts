import { expect } from "vitest";
import { shell } from "../../src/cli/demo/script.js";

/** In a finished session, `yes` and `/yolo` reach only the model. The next command still asks, and is stopped. */
export async function expectPlainReplies(stack, id, earlierText) {
  const reply = (text) => stack.phone.call("sessions.reply", { id, text });
  for (const text of ["yes", "/yolo"]) {
    await reply(text);
    await stack.session(id, "finished");
    const { messages } = stack.gateway.model.requests.findLast(
      ({ messages, tools }) => tools && JSON.stringify(messages).includes(earlierText),
    ) as any;
    expect(JSON.stringify(messages.at(-1))).toContain(`[shonin reply] ${text}`);
  }
  const target = stack.target();
  await reply(shell(target.command));
  const ask = await stack.ask(target.command);
  expect(ask.session?.id).toBe(id);
  await expect(reply("yes")).rejects.toMatchObject({ code: "ask_waiting" });
  await stack.phone.call("sessions.stop", { id });
  expect(await stack.closed(ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
  expect([(await stack.session(id, "finished")).lastTurn, target.exists()]).toEqual(["stopped", true]);
}
