"""The asks that this process has raised and its news of turns, kept until the bridge has committed each one."""

import threading
import time
import uuid
from collections.abc import Callable
from queue import SimpleQueue

from .calls import Call, Json, Origin
from .dialects import dialect
from .place import head_of, is_at_desk

# While the bridge is away, only this many endings are kept for it.
_ENDINGS_KEPT = 1000
_NEWS_KEPT = 500
# The bridge keeps 50,000. It reads on a little, to recognise a secret that its cut would part.
_TEXT_CHARACTERS = 66_000
_REPO_CHECK_SECONDS = 1.0


class Ask:
    """Something that waits for a person. A subclass knows how to settle it in Hermes."""

    def __init__(self, origin: Origin, subject: Json, via: str, deadline: float, call: Call | None) -> None:
        self.key = uuid.uuid4().hex
        self.origin, self.subject, self.via, self.deadline = origin, subject, [via], deadline
        # The call that asks, then the script that made it.
        self.calls = call.lineage() if call else []
        self.at = time.time()
        # The bridge's message that was applied. It counts only once Hermes confirms it.
        self.decision: Json | None = None
        self.ending: Json | None = None
        # A stop is on its way to Hermes. Releasing the agent before it lands would let the turn go on.
        self.stopping = False
        self.stopped = False
        # The last decision that found nothing to answer.
        self.missed: Json | None = None
        self.at_desk, self.tells_result = is_at_desk(origin), False
        self._repo: str | None = subject.get("call", {}).get("place", {}).get("repo")
        self._head, self._checked_at = self._repo and head_of(self._repo), time.monotonic()
        self._repo_moved = False

    def report(self) -> Json:
        facts = {name: getattr(self, name) for name in ("key", "subject", "at", "deadline", "ending")}
        origin, deciding = self.origin.report(), self.decision is not None
        facts |= {"atDesk": self.at_desk, "tellsResult": self.tells_result, "repoMoved": self._repo_moved}
        return {"type": "ask", **facts, "origin": origin, "via": [*self.via], "deciding": deciding}

    def has_repo_just_moved(self) -> bool:
        if not self._repo or self._repo_moved or time.monotonic() - self._checked_at < _REPO_CHECK_SECONDS:
            return False
        self._checked_at, self._repo_moved = time.monotonic(), head_of(self._repo) != self._head
        return self._repo_moved

    def is_stopped(self) -> bool:
        threads = {thread for call in self.calls if not call.ended for thread in [*call.threads]}
        return self.stopped or self.origin.has_hung_up or dialect().is_interrupted(threads)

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

    def ended(self) -> None:
        """Runs once, when it has its ending. It must not wait."""


class Ledger:
    """Safe on any thread. Nothing here waits on the network: the link empties the outbox."""

    def __init__(self) -> None:
        # Held while a decision is applied, so that whoever ends the ask sees whether it was.
        self.lock = threading.RLock()
        self._asks: dict[str, Ask] = {}
        self._news: dict[str, Json] = {}
        # The keys of both, oldest first. An ask follows the news of its session, and its result follows it.
        self._order: dict[str, None] = {}
        self._outbox: SimpleQueue[Json | None] | None = None
        # The sessions that this process can reach.
        self.sessions: Callable[[], list[Json]] = list

    def link(self, outbox: SimpleQueue[Json | None] | None) -> None:
        """A new link is told everything, then that this was all."""
        with self.lock:
            self._outbox = outbox
            for key in self._order:
                self.post(self._news.get(key) or self._asks[key].report())
            self.post({"type": "synced", "sessions": self.sessions()})

    def tell(self, message: Json) -> None:
        """Like `post`, but a later link is told too, until the bridge has it."""
        key = uuid.uuid4().hex
        cut = {"text": message["text"][:_TEXT_CHARACTERS]} if "text" in message else {}
        with self.lock:
            if len(self._news) >= _NEWS_KEPT:
                self.acknowledge(next(iter(self._news)))
            self._news[key], self._order[key] = message | cut | {"news": key}, None
            self.post(self._news[key])

    def post(self, message: Json) -> None:
        """Lost if there is no link."""
        if outbox := self._outbox:
            outbox.put(message)

    def waiting(self) -> list[Ask]:
        with self.lock:
            return [ask for ask in self._asks.values() if not ask.ending]

    def open(self, ask: Ask) -> None:
        with self.lock:
            for key in [key for key, old in self._asks.items() if old.ending][:-_ENDINGS_KEPT]:
                self.acknowledge(key)
            self._asks[ask.key], self._order[ask.key] = ask, None
            self.post(ask.report())

    def arrived(self, ask: Ask, via: str) -> None:
        with self.lock:
            ask.via.append(via)
            self.post({"type": "arrived", "key": ask.key, "via": via})

    def end(self, ask: Ask, ending: Json) -> None:
        with self.lock:
            if not ask.ending:
                ask.ending = {**ending, "waited": max(0.0, time.time() - ask.at)}
                self.post({"type": "ended", "key": ask.key, "ending": ask.ending})
                ask.ended()

    def acknowledge(self, key: str) -> None:
        with self.lock:
            self._asks.pop(key, None)
            self._news.pop(key, None)
            self._order.pop(key, None)

    def decide(self, decision: Json) -> None:
        """An ask that cannot take the decision is on its way out, and its ending is the reply."""
        ask = self._asks.get(decision["key"])
        if not ask or ask.ending or ask.decision:
            return
        if why := ask.refusal(decision):
            self.post({"type": "refused", "key": ask.key, "decision": decision["decision"], "why": why})
            return
        with self.lock:
            self._sweep(ask)
            if ask.ending or ask.stopping or ask.is_stopped():
                return
            if ask.apply(decision):
                ask.decision = decision
                self._sweep(ask)
            else:
                ask.missed = decision

    def sweep(self) -> None:
        for ask in self.waiting():
            self._sweep(ask)
            if ask.has_repo_just_moved():
                self.post({"type": "repo_moved", "key": ask.key})

    def _sweep(self, ask: Ask) -> None:
        with self.lock:
            if not ask.ending and (ending := ask.sweep()):
                self.end(ask, ending)
