"""The asks that this gateway has raised, kept until the bridge has committed how each one ended."""

import threading
import time
import uuid
from queue import SimpleQueue

from . import hermes_private
from .origins import Call, Json

# While the bridge is away, only this many endings are kept for it.
_ENDINGS_KEPT = 1000


class Ask:
    """Something that waits for a person. A subclass knows how to settle it in Hermes."""

    def __init__(self, origin: Json, subject: Json, via: str, deadline: float, call: Call | None) -> None:
        self.key = uuid.uuid4().hex
        self.origin, self.subject, self.via, self.deadline, self.call = origin, subject, [via], deadline, call
        self.at = time.time()
        # The bridge's message that was applied. It counts only once Hermes confirms it.
        self.decision: Json | None = None
        self.ending: Json | None = None
        # A stop is on its way to Hermes. Releasing the agent before it lands would let the turn go on.
        self.stopping = False
        self.stopped = False
        self.threads = [each.thread for each in call.lineage()] if call else []

    def report(self) -> Json:
        facts = {name: getattr(self, name) for name in ("key", "origin", "subject", "at", "deadline", "ending")}
        return {"type": "ask", **facts, "via": [*self.via], "deciding": self.decision is not None}

    def is_stopped(self) -> bool:
        return self.stopped or hermes_private.is_interrupted(self.threads)

    def unanswered(self) -> Json:
        expired = time.time() >= self.deadline
        return {"how": "stopped" if self.stopping or self.is_stopped() else "timeout" if expired else "turn_ended"}

    def answered(self) -> Json:
        assert self.decision
        return {"how": "answered", "choice": self.decision["choice"], "decision": self.decision["decision"]}

    def refusal(self, decision: Json) -> str | None:
        """Why this decision must not be applied, if it must not."""
        raise NotImplementedError

    def apply(self, decision: Json) -> bool:
        """False if it is no longer there to be answered."""
        raise NotImplementedError

    def sweep(self) -> Json | None:
        """Runs a few times a second. Returns the ending of an ask that went without a word."""
        raise NotImplementedError


class Ledger:
    """Safe on any thread. Nothing here waits on the network: the link empties the outbox."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._asks: dict[str, Ask] = {}
        self._outbox: SimpleQueue[Json | None] | None = None

    def link(self, outbox: SimpleQueue[Json | None] | None) -> None:
        """A new link is told everything, then that this was all."""
        with self._lock:
            self._outbox = outbox
            for ask in self._asks.values():
                self.post(ask.report())
            self.post({"type": "synced"})

    def post(self, message: Json) -> None:
        """Lost if there is no link."""
        if outbox := self._outbox:
            outbox.put(message)

    def waiting(self) -> list[Ask]:
        with self._lock:
            return [ask for ask in self._asks.values() if not ask.ending]

    def open(self, ask: Ask) -> None:
        with self._lock:
            self._asks[ask.key] = ask
            self.post(ask.report())

    def arrived(self, ask: Ask, via: str) -> None:
        with self._lock:
            ask.via.append(via)
            self.post({"type": "arrived", "key": ask.key, "via": via})

    def end(self, ask: Ask, ending: Json) -> None:
        with self._lock:
            if not ask.ending:
                ask.ending = {**ending, "waited": max(0.0, time.time() - ask.at)}
                self.post({"type": "ended", "key": ask.key, "ending": ask.ending})

    def acknowledge(self, key: str) -> None:
        with self._lock:
            self._asks.pop(key, None)

    def decide(self, decision: Json) -> None:
        """An ask that cannot take the decision is on its way out, and its ending is the reply."""
        ask = self._asks.get(decision["key"])
        if not ask or ask.ending or ask.decision:
            return
        if why := ask.refusal(decision):
            self.post({"type": "refused", "key": ask.key, "decision": decision["decision"], "why": why})
            return
        # Held throughout, so that whoever ends the ask sees whether the decision was applied.
        with self._lock:
            ask.sweep()
            if not ask.stopping and not ask.is_stopped() and ask.apply(decision):
                ask.decision = decision

    def decision_on(self, ask: Ask) -> Json | None:
        with self._lock:
            return ask.decision

    def sweep(self) -> None:
        for ask in self.waiting():
            with self._lock:
                if ending := ask.sweep():
                    self.end(ask, ending)
        with self._lock:
            for key in [key for key, ask in self._asks.items() if ask.ending][:-_ENDINGS_KEPT]:
                del self._asks[key]
