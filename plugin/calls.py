"""Which call is running, and in which conversation."""

import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

PLATFORM = "shonin"

Json = dict[str, Any]
Kind = Literal["chat", "run", "api", "cli", "tui", "webhook", "cron", "kanban", "query", "background"]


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
    # It was blocked because there was nobody to ask.
    unanswerable: bool = False
    ended: bool = False

    def lineage(self) -> list["Call"]:
        return [self, *self.parent.lineage()] if self.parent else [self]


# Hermes copies the context into a hook's worker, a script's thread, an MCP elicitation and the adapter's callbacks.
current_call: ContextVar[Call | None] = ContextVar("shonin_call", default=None)


def running_call() -> Call | None:
    """A pooled thread keeps its last call in its context."""
    call = current_call.get()
    return call if call and not call.ended else None
