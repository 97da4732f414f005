"""Which call is running, and in which conversation."""

import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

PLATFORM = "shonin"
API_PLATFORM = "api_server"

Json = dict[str, Any]


@dataclass
class Call:
    tool: str
    arguments: Json
    task_id: str
    origin: Json
    # The execute_code call whose script made this one.
    parent: "Call | None"
    thread: int = field(default_factory=threading.get_ident)
    started: float = field(default_factory=time.time)
    touches_shonin: bool = False
    asked: bool = False
    ended: bool = False

    def lineage(self) -> list["Call"]:
        return [self, *self.parent.lineage()] if self.parent else [self]


# Hermes copies the context into a script's thread, an MCP elicitation and the adapter's callbacks.
current_call: ContextVar[Call | None] = ContextVar("shonin_call", default=None)

# A subagent's threads carry no session, so its parent's is noted when it starts.
subagent_origins: dict[str, Json] = {}


def origin_here(session_id: str = "") -> Json:
    from gateway.session_context import get_session_env

    return subagent_origins.get(session_id) or {
        "platform": get_session_env("HERMES_SESSION_PLATFORM"),
        "session": get_session_env("HERMES_SESSION_KEY"),
        "sessionId": session_id,
        "chat": get_session_env("HERMES_SESSION_CHAT_ID"),
        "chatName": get_session_env("HERMES_SESSION_CHAT_NAME"),
        "subagent": False,
    }


def chat_origin(chat: str, session: str = "") -> Json:
    blank = dict.fromkeys(("sessionId", "chatName"), "")
    return {**blank, "platform": PLATFORM, "session": session, "chat": chat, "subagent": False}


def is_attended() -> bool:
    """Whether this thread works for a chat or a run, rather than for a cron job."""
    call = current_call.get()
    return bool((call.origin if call and not call.ended else origin_here())["platform"])
