"""The ways in which Hermes's approval queue can be answered, one entry at a time."""

import inspect
import uuid
from dataclasses import dataclass
from typing import Any, Protocol

from ..calls import Json
from .grants import Grants
from .names import find, has, hermes, lacking


@dataclass(frozen=True)
class Entry:
    # The id that a run's stream carries for it.
    key: str
    session: str
    data: Json


class HermesDialect(Protocol):
    def missing(self) -> list[str]:
        """The names without which no ask can be answered safely."""

    def entry_for(self, hook: Json) -> Entry | None:
        """The entry that the pre hook announces: its command is that very object. None unless that is certain."""

    def settle(self, entry: Entry, choice: str | None, reason: str | None) -> bool:
        """Settles this entry and no other. With no choice it is withdrawn. False if it has gone."""

    def is_interrupted(self, threads: set[int]) -> bool:
        """Hermes notices a stop up to a second late, and would meanwhile run a command that is allowed."""

    def grants(self) -> list[Json]: ...

    def revoke(self, name: str, session: str | None) -> None: ...


class _Queue(Grants):
    def _needs(self, names: str) -> list[str]:
        stops = "" if has("is_thread_interrupted") else "_interrupted_threads"
        return lacking(f"{names} {stops} resolve_gateway_approval redact_sensitive_text")

    def is_interrupted(self, threads: set[int]) -> bool:
        if has("is_thread_interrupted"):
            return any(map(hermes.is_thread_interrupted, threads))
        return not find("_interrupted_threads").isdisjoint(threads)


class OldestFirst(_Queue):
    """Entries have no id, and Hermes's own answer settles the oldest. So the queue is edited directly."""

    def missing(self) -> list[str]:
        return self._needs("_lock _gateway_queues")

    def entry_for(self, hook: Json) -> Entry | None:
        session = hook["session_key"]
        with find("_lock"):
            queued = [each.data for each in self._queue(session)]
            found = [data for data in queued if data.get("command") is hook["command"] and "shonin_id" not in data]
            if len(found) != 1:
                return None
            return Entry(found[0].setdefault("shonin_id", uuid.uuid4().hex), session, found[0])

    def settle(self, entry: Entry, choice: str | None, reason: str | None) -> bool:
        with find("_lock"):
            queue = self._queue(entry.session)
            if not (native := next((each for each in queue if each.data is entry.data), None)):
                return False
            queue.remove(native)
            native.result, native.reason = choice, reason
        native.event.set()
        return True

    def _queue(self, session: str) -> Any:
        return find("_gateway_queues").get(session, [])


class ById(_Queue):
    """Entries have request ids, and public calls list and answer them."""

    def missing(self) -> list[str]:
        if names := self._needs("list_gateway_approvals"):
            return names
        takes_id = "request_id" in inspect.signature(hermes.resolve_gateway_approval).parameters
        return [] if takes_id else ["a request_id in tools.approval.resolve_gateway_approval"]

    def entry_for(self, hook: Json) -> Entry | None:
        session = hook["session_key"]
        found = [data for data in hermes.list_gateway_approvals(session) if data.get("command") is hook["command"]]
        # Without an id, an answer would settle the oldest entry.
        if len(found) != 1 or not found[0].get("request_id"):
            return None
        return Entry(found[0]["request_id"], session, found[0])

    def settle(self, entry: Entry, choice: str | None, reason: str | None) -> bool:
        if not choice and has("withdraw_gateway_approval"):
            return bool(hermes.withdraw_gateway_approval(entry.session, entry.key, "nobody waits for it any more"))
        resolve = inspect.unwrap(hermes.resolve_gateway_approval)
        return bool(resolve(entry.session, choice or "deny", reason=reason, request_id=entry.key))


class Unknown(Grants):
    """A Hermes that is not understood. Guessing could run the wrong command, so nothing is answered."""

    def __init__(self, missing: list[str]) -> None:
        self._missing = missing

    def missing(self) -> list[str]:
        return self._missing

    def entry_for(self, hook: Json) -> Entry | None:
        return None

    def settle(self, entry: Entry, choice: str | None, reason: str | None) -> bool:
        return False

    def is_interrupted(self, threads: set[int]) -> bool:
        return False
