"""Hermes's hooks. They run on the agent's own thread, so they only note things down and return."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from . import hermes_private
from .approvals import Approval, Blocked
from .gate import NOBODY_TO_ASK, Gate
from .ledger import Ledger
from .origins import API_PLATFORM, PLATFORM, Call, Json, current_call, origin_here, subagent_origins
from .questions import Clarification

logger = logging.getLogger(__name__)

# Tool activity is a one-line preview. Cutting a long value instead could leave half a secret unmasked.
_PREVIEW_CHARACTERS = 4096


@dataclass
class Watch:
    ledger: Ledger
    gate: Gate
    # By turn and call id. Of calls that run side by side, the context holds only the last.
    running: dict[tuple[str, str], Call] = field(default_factory=dict)
    # Lasting answers that Hermes may not have stored yet: (session, classes, choice), and when.
    unstored: list[tuple[tuple[str, list[str], str], float]] = field(default_factory=list)


# None, and so every hook does nothing, until a gateway connects the adapter.
watch: Watch | None = None

# The ask that this thread waits on. It reaches send_exec_approval, and the post hook.
current_ask: ContextVar[Approval | None] = ContextVar("shonin_ask", default=None)


def pre_tool_call(tool_name: str, args: Json, task_id: str = "", session_id: str = "", **ids: Any) -> Json | None:
    if not (active := watch):
        return None
    try:
        script = None if ids.get("tool_call_id") else _calling_script()
        call = Call(tool_name, args, task_id, script.origin if script else origin_here(session_id), script)
        call.touches_shonin = active.gate.touches_shonin(call)
        current_call.set(call)
        if ids.get("tool_call_id"):
            active.running[_key(ids)] = call
        brief = {name: _brief(value) for name, value in args.items()}
        _activity(active, call.origin, {"kind": "tool_started", "tool": tool_name, "arguments": brief})
        return active.gate.directive(call)
    except Exception:
        # Hermes ignores a hook that raises, and would run a gated tool unasked.
        logger.exception("shonin could not check a tool call")
        return {"action": "block", "message": "BLOCKED: shonin could not check this call. See the gateway's log."}


def pre_approval_request(command: str, session_key: str, surface: str = "", **ids: Any) -> None:
    if not (active := watch) or surface in ("smart", "cli") or hermes_private.missing():
        return
    current_ask.set(None)
    call = active.running.get(_key(ids)) or current_call.get()
    if call:
        call.asked = True
    if entry := hermes_private.new_entry(session_key, command):
        ask = Approval(entry, session_key, surface, call if call and not call.ended else None)
        entry.data["shonin_id"] = ask.key
        current_ask.set(ask)
        active.ledger.open(ask)


def post_approval_response(choice: str, surface: str = "", **_: Any) -> None:
    if not (active := watch) or surface in ("smart", "cli") or not (ask := current_ask.get()):
        return
    current_ask.set(None)
    if choice in ("session", "always"):
        active.unstored[:] = [*active.unstored[-20:], ((ask.session, ask.classes, choice), time.monotonic())]
    if ask.call and ask.call.tool == "execute_code":
        # A script's time limit runs from when it is allowed.
        ask.call.started = time.time()
    active.ledger.end(ask, ask.ending_for(choice, active.ledger.decision_on(ask)))


def post_tool_call(tool_name: str, result: Any = "", status: str = "", session_id: str = "", **ids: Any) -> None:
    if not (active := watch):
        return
    call = active.running.pop(_key(ids), None) if ids.get("tool_call_id") else current_call.get()
    origin = call.origin if call else origin_here(session_id)
    failed = status not in ("ok", "")
    _activity(active, origin, {"kind": "tool_failed" if failed else "tool_finished", "tool": tool_name})
    if not call or call.ended or call.tool != tool_name:
        return
    if tool_name == "clarify":
        for ask in active.ledger.waiting():
            if isinstance(ask, Clarification) and ask.call is call:
                active.ledger.end(ask, ask.ending_for(result, active.ledger.decision_on(ask)))
    if not call.asked and (block := _block_in(result, status)):
        active.ledger.open(Blocked(call, *block))
    call.ended = True


def subagent_start(child_session_id: str = "", parent_session_id: str = "", **_: Any) -> None:
    if watch and child_session_id:
        subagent_origins[child_session_id] = {**origin_here(parent_session_id), "subagent": True}


def subagent_stop(child_session_id: str = "", **_: Any) -> None:
    subagent_origins.pop(child_session_id, None)


def _calling_script() -> Call | None:
    """A script's calls have no id, and run on a thread of their own with a copy of its context."""
    last = current_call.get()
    outer = last and (last.parent or last)
    return outer if outer and outer.tool == "execute_code" and outer.thread != threading.get_ident() else None


def _key(ids: Json) -> tuple[str, str]:
    return ids.get("turn_id", ""), ids.get("tool_call_id", "")


def _activity(active: Watch, origin: Json, facts: Json) -> None:
    if origin["platform"] in (PLATFORM, API_PLATFORM):
        active.ledger.post({"type": "activity", "origin": origin, **facts})


def _brief(value: Any) -> Any:
    size = len(value if isinstance(value, str) else str(value))
    return value if size <= _PREVIEW_CHARACTERS else f"({size} characters)"


def _block_in(result: Any, status: str) -> tuple[str, str] | None:
    """Why Hermes refused a call, and whether for want of somebody to ask."""
    if not isinstance(result, str) or (status != "blocked" and not any(mark in result[:400] for mark in _MARKS)):
        return None
    try:
        body = json.loads(result)
        pending, reason = body.get("status") == "pending_approval", str(body.get("error") or "")
    except (ValueError, AttributeError):
        return None
    if pending:
        return str(body.get("description")), "nobody_to_ask"
    if status != "blocked" and not reason.startswith(("BLOCKED", "⚠️")):
        return None
    unasked = reason == NOBODY_TO_ASK or "Asking the user" in reason or "without a user present" in reason
    return reason.split("\n\n")[0], "nobody_to_ask" if unasked else "refused_outright"


_MARKS = ("BLOCKED", "pending_approval", "Asking the user")

HOOKS: dict[str, Callable[..., Any]] = {
    "pre_tool_call": pre_tool_call,
    "pre_approval_request": pre_approval_request,
    "post_approval_response": post_approval_response,
    "post_tool_call": post_tool_call,
    "subagent_start": subagent_start,
    "subagent_stop": subagent_stop,
}
