"""Which call is running, and in which conversation."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

PLATFORM = "shonin"

Json = dict[str, Any]
Kind = Literal["chat", "run", "api", "cli", "tui", "webhook", "cron", "kanban", "query", "background"]


class RefusedError(Exception):
    """Its arguments are one of the bridge's error codes and, if that does not say enough, a sentence."""


@dataclass
class Client:
    """Whoever made an HTTP request to Hermes's API."""

    request: Any
    # Its turn is over, though a subagent may go on. It is then free to close its connection.
    served: bool = False

    def has_hung_up(self) -> bool:
        socket = self.request.transport
        return not self.served and (socket is None or socket.is_closing())


@dataclass(frozen=True)
class Origin:
    kind: Kind
    platform: str = ""
    session: str = ""
    session_id: str = ""
    chat: str = ""
    # What tells it from others of its kind: a chat's name, a job's id, a request's path.
    name: str = ""
    # If so, the other fields are its parent's.
    subagent: bool = False
    client: Client | None = None

    @property
    def conversation(self) -> str:
        """The same for all that the bridge takes for one conversation."""
        return f"chat {self.chat}" if self.platform == PLATFORM else f"session {self.session}"

    @property
    def is_automatic(self) -> bool:
        """Whether the turn runs by itself. Asking the owner about its calls is a setting."""
        return self.kind in ("webhook", "cron", "kanban", "query", "background")

    @property
    def is_unattended(self) -> bool:
        return self.is_automatic or self.kind == "api"

    @property
    def has_hung_up(self) -> bool:
        return bool(self.client and self.client.has_hung_up())

    def report(self) -> Json:
        names = {"session": self.session, "sessionId": self.session_id, "chat": self.chat, "chatName": self.name}
        return {"kind": self.kind, "platform": self.platform, "subagent": self.subagent, **names}


@dataclass
class Turn:
    agent: Any
    origin: Origin
    # The classic CLI that runs it, if one does.
    cli: Any
    task_id: str = ""
    # Its folder, repo and branch, as the bridge was last told them.
    place: Json | None = None
    # The bridge has been told of it, so its calls are to name the same conversation.
    is_told: bool = False
    on_end: "Callable[[Turn, str, str], None] | None" = None
    _state: Literal["running", "interrupted", "over"] = "running"
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def interrupt(self) -> None:
        with self._lock:
            if self._state == "running":
                self._state = "interrupted"
                self.agent.interrupt()

    def end(self, how: str, text: str) -> None:
        with self._lock:
            was_late, self._state = self._state == "interrupted" and how != "stopped", "over"
        if was_late:
            # It would otherwise stop this agent's next turn.
            self.agent.clear_interrupt()
        if self.on_end:
            self.on_end(self, how, text)


@dataclass
class Call:
    tool: str
    arguments: Json
    task_id: str
    origin: Origin
    # The execute_code call whose script made this one.
    parent: "Call | None" = None
    # Hermes stops a call by marking a thread that works for it.
    threads: set[int] = field(default_factory=lambda: {threading.get_ident()})
    started: float = field(default_factory=time.time)
    # The gate has seen its final arguments.
    checked: bool = False
    touches_shonin: bool = False
    # Hermes's pattern key for the question that the gate raised.
    rule: str | None = None
    asked: bool = False
    # The keys of the asks that are to be told its result.
    awaited_by: list[str] = field(default_factory=list)
    # It was blocked because there was nobody to ask.
    unanswerable: bool = False
    ended: bool = False

    def lineage(self) -> list["Call"]:
        return [self, *self.parent.lineage()] if self.parent else [self]


# Hermes copies the context into a hook's worker, a script's thread, an MCP elicitation and the adapter's callbacks.
current_call: ContextVar[Call | None] = ContextVar("shonin_call", default=None)
current_turn: ContextVar[Turn | None] = ContextVar("shonin_turn", default=None)


def running_call() -> Call | None:
    """A pooled thread keeps its last call in its context."""
    call = current_call.get()
    return call if call and not call.ended else None
