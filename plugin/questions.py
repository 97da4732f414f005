"""Hermes's other prompts, as questions."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable

from .ledger import Ask
from .origins import Call, Json

_CONFIRM_SECONDS = 300


class Question(Ask):
    def refusal(self, decision: Json) -> str | None:
        asked = self.subject["question"]
        option = decision["option"]
        answers = option in range(len(asked["options"])) or (asked["freeText"] and decision["text"])
        return None if decision["choice"] == "deny" or (decision["choice"] == "answer" and answers) else "invalid"


class Clarification(Question):
    def __init__(self, clarify_id: str, text: str, options: list[str], call: Call) -> None:
        from tools.clarify_gateway import get_clarify_timeout

        self._id, self._sent = clarify_id, ""
        subject = {"question": {"text": text, "options": options, "freeText": True}}
        super().__init__(call.origin, subject, "send_clarify", time.time() + get_clarify_timeout(), call)

    def apply(self, decision: Json) -> bool:
        text, option = decision["text"] or "", decision["option"]
        if decision["choice"] == "deny":
            text = f"The user declined to answer. {text}"
        self._sent = (text if option is None else self.subject["question"]["options"][option]).strip()
        return self._resolve(self._sent)

    def sweep(self) -> Json | None:
        # Hermes's wait for an answer takes no notice of a stop.
        if self.is_stopped():
            self.stopped = True
            self._resolve("")
        return None

    def ending_for(self, result: str, decision: Json | None) -> Json:
        """The tool's result says which answer the agent was given."""
        try:
            given = json.loads(result).get("user_response")
        except (ValueError, TypeError, AttributeError):
            given = None
        if decision and given == self._sent:
            return self.answered()
        typed = given and not str(given).startswith("[")
        return {"how": "answered", "choice": "answer"} if typed else self.unanswered()

    def _resolve(self, text: str) -> bool:
        from tools.clarify_gateway import resolve_gateway_clarify

        return bool(resolve_gateway_clarify(self._id, text))


class Confirmation(Question):
    """For /new and the like. Hermes's "always" is left out: it would make a grant that cannot be listed."""

    def __init__(self, origin: Json, confirm_id: str, text: str, reply: Callable[[str], Awaitable[object]]) -> None:
        self._id, self._reply, self._loop = confirm_id, reply, asyncio.get_running_loop()
        self._confirmed: bool | None = None
        question = {"text": text.split("\n\nChoose:")[0], "options": ["Approve once", "Cancel"], "freeText": False}
        super().__init__(origin, {"question": question}, "send_slash_confirm", time.time() + _CONFIRM_SECONDS, None)

    def apply(self, decision: Json) -> bool:
        if not self._is_pending():
            return False
        approved = decision["choice"] == "answer" and decision["option"] == 0
        asyncio.run_coroutine_threadsafe(self._resolve("once" if approved else "cancel"), self._loop)
        return True

    def sweep(self) -> Json | None:
        from tools import slash_confirm

        if self.decision:
            return None if self._confirmed is None else self.answered() if self._confirmed else self.unanswered()
        if self._is_pending() and (self.stopped or time.time() >= self.deadline):
            slash_confirm.clear(self.origin["session"])
        return None if self._is_pending() else self.unanswered()

    def _is_pending(self) -> bool:
        from tools import slash_confirm

        return bool((slash_confirm.get_pending(self.origin["session"]) or {}).get("confirm_id") == self._id)

    async def _resolve(self, choice: str) -> None:
        from tools import slash_confirm

        pending = self._is_pending() and time.time() < self.deadline
        text = await slash_confirm.resolve(self.origin["session"], self._id, choice)
        self._confirmed = pending
        if text:
            await self._reply(text)
