"""Hermes's other prompts, as questions."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from .calls import Call, Json, Origin
from .dialects.names import hermes
from .ledger import Ask

_CONFIRM_SECONDS = 300
# An ask needs a deadline, even where Hermes sets none.
_UNLIMITED_SECONDS = 7 * 86_400


class Question(Ask):
    def refusal(self, decision: Json) -> str | None:
        asked = self.subject["question"]
        option = decision["option"]
        answers = option in range(len(asked["options"])) or (asked["freeText"] and decision["text"])
        return None if decision["choice"] == "deny" or (decision["choice"] == "answer" and answers) else "invalid"


class Clarification(Question):
    def __init__(self, clarify_id: str, text: str, options: list[str], call: Call) -> None:
        self._id = clarify_id
        # Hermes adds a hint on what to type in a chat, which does not hold on a card.
        asked = [str(each.get("question")).strip() for each in call.arguments.get("questions") or []]
        text = next((each for each in asked if each == text.rpartition("\n")[0]), text)
        subject = {"question": {"text": text, "options": options, "freeText": True}}
        seconds = hermes.get_clarify_timeout()
        deadline = time.time() + (seconds if seconds > 0 else _UNLIMITED_SECONDS)
        super().__init__(call.origin, subject, "send_clarify", deadline, call)

    def apply(self, decision: Json) -> bool:
        text, option = decision["text"] or "", decision["option"]
        if decision["choice"] == "deny":
            text = f"The user declined to answer. {text}"
        answer = text if option is None else self.subject["question"]["options"][option]
        return bool(hermes.resolve_gateway_clarify(self._id, answer.strip()))

    def sweep(self) -> Json | None:
        if self.decision:
            return self.answered()
        if self.is_stopped():
            # Hermes's wait for an answer takes no notice of a stop.
            self.stopped = True
            hermes.resolve_gateway_clarify(self._id, "")
        return self.unanswered() if self.stopped or self.calls[0].ended else None


class Confirmation(Question):
    """For /new and the like. Hermes's "always" is left out: it would make a grant that cannot be listed."""

    def __init__(self, origin: Origin, confirm_id: str, text: str, reply: Callable[[str], Awaitable[object]]) -> None:
        self._id, self._reply, self._loop = confirm_id, reply, asyncio.get_running_loop()
        self._confirmed: bool | None = None
        asked = text.split("\n\nChoose:")[0]
        question = {"text": asked, "options": ["Approve once", "Cancel"], "freeText": False, "approves": True}
        super().__init__(origin, {"question": question}, "send_slash_confirm", time.time() + _CONFIRM_SECONDS, None)

    def apply(self, decision: Json) -> bool:
        if not self._is_pending():
            return False
        approved = decision["choice"] == "answer" and decision["option"] == 0
        asyncio.run_coroutine_threadsafe(self._resolve("once" if approved else "cancel"), self._loop)
        return True

    def sweep(self) -> Json | None:
        if self.decision:
            return None if self._confirmed is None else self.answered() if self._confirmed else self.unanswered()
        if self._is_pending() and (self.stopped or time.time() >= self.deadline):
            hermes.slash_confirm.clear(self.origin.session)
        return None if self._is_pending() else self.unanswered()

    def _is_pending(self) -> bool:
        return bool((hermes.slash_confirm.get_pending(self.origin.session) or {}).get("confirm_id") == self._id)

    async def _resolve(self, choice: str) -> None:
        pending = self._is_pending() and time.time() < self.deadline
        text = await hermes.slash_confirm.resolve(self.origin.session, self._id, choice)
        self._confirmed = pending
        if text:
            await self._reply(text)
