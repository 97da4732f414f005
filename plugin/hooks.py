"""Hermes's hooks. The agent waits for each, so they only note things down and return."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from . import answers, guards, prompts, turns
from .approvals import Blocked
from .calls import PLATFORM, Call, Json, Origin, current_call, running_call
from .dialects import terminal
from .dialects.cron import keep_to_cron_jobs
from .dialects.settings import setting
from .origins import origin_here, subagent_origins
from .results import block_in, body_of, outcome_of
from .runtime import Runtime

logger = logging.getLogger(__name__)

# Tool activity is a one-line preview. Cutting a long value instead could leave half a secret unmasked.
_PREVIEW_CHARACTERS = 4096
_PREVIEW_ARGUMENTS = 20

# By turn and call id. Of calls that run side by side, the context may hold only the last.
_running: dict[tuple[str, str], Call] = {}
_starting = threading.Lock()


def runtime() -> Runtime | None:
    """None where the platform is switched off."""
    with _starting:
        return _start()


@cache
def _start() -> Runtime | None:
    platform = setting("platforms", PLATFORM)
    if platform.get("enabled") is False:
        return None
    started = Runtime(platform.get("extra") or {})
    answers.install(started)
    guards.install(started)
    keep_to_cron_jobs()
    return started


@cache
def _panel_wrapper(active: Runtime) -> Callable[..., str]:
    return partial(prompts.show_panel, active)


def pre_llm_call(user_message: Any = "", task_id: str = "", **_: Any) -> None:
    if active := runtime():
        turns.prompted(active, user_message, task_id or "")


def on_session_finalize(session_id: str = "", **_: Any) -> None:
    """A chat goes on after a reset, but a terminal's conversation does not."""
    if active := runtime():
        active.sessions.close(session_id, ("cli", "tui"))


def tool_request(tool_name: str, args: Json, **ids: Any) -> None:
    """Runs on the tool's own thread, which `pre_tool_call` may not."""
    if active := runtime():
        _begin(tool_name, args, ids)
        terminal.wrap_callback(_panel_wrapper(active))


def pre_tool_call(tool_name: str, args: Json, **ids: Any) -> Json | None:
    try:
        if not (active := runtime()):
            return None
        call = _known(tool_name, ids)
        if not call or call.checked:
            call = _begin(tool_name, args, ids)
        call.arguments, call.checked = args, True
        call.touches_shonin = active.gate.touches_shonin(call)
        brief = {name: _brief(value) for name, value in islice(args.items(), _PREVIEW_ARGUMENTS)}
        _activity(active, call.origin, {"kind": "tool_started", "tool": tool_name, "arguments": brief})
        return active.gate.directive(call)
    except Exception:
        # Hermes may ignore a hook that raises, and would run a gated tool unasked.
        logger.exception("shonin could not check a tool call")
        return {"action": "block", "message": "BLOCKED: shonin could not check this call. See Hermes's log."}


def tool_execution(tool_name: str, args: Json, next_call: Callable[[Json], Any], **ids: Any) -> Any:
    if call := _known(tool_name, ids):
        current_call.set(call)
        call.threads.add(threading.get_ident())
    return next_call(args)


def pre_approval_request(**hook: Any) -> None:
    if hook.get("surface") != "smart" and (active := runtime()):
        prompts.announced(active, hook)


def post_approval_response(choice: str, surface: str = "", **_: Any) -> None:
    if surface != "smart" and (active := runtime()):
        prompts.answered(active, choice)


def post_tool_call(tool_name: str, result: Any = "", status: str = "", **ids: Any) -> None:
    if not (active := runtime()):
        return
    call = _known(tool_name, ids)
    _running.pop(_key(ids), None)
    origin = call.origin if call else origin_here(ids.get("session_id", ""))
    body = body_of(result)
    outcome = outcome_of(call, body, status)
    _activity(active, origin, {"kind": "tool_failed" if outcome["failed"] else "tool_finished", "tool": tool_name})
    if not call:
        return
    for key in call.awaited_by:
        active.ledger.tell({"type": "result", "key": key, **outcome})
    if not call.asked and (reason := block_in(body, status)):
        active.ledger.open(Blocked(call, reason))
    call.ended = True


def subagent_start(child_session_id: str = "", parent_session_id: str = "", **_: Any) -> None:
    if child_session_id:
        parent = running_call()
        origin = parent.origin if parent else origin_here(parent_session_id)
        subagent_origins[child_session_id] = replace(origin, subagent=True)


def subagent_stop(child_session_id: str = "", **_: Any) -> None:
    subagent_origins.pop(child_session_id, None)


def _begin(tool: str, arguments: Json, ids: Json) -> Call:
    script = None if ids.get("tool_call_id") else _calling_script()
    origin = script.origin if script else origin_here(ids.get("session_id") or "")
    call = Call(tool, arguments, ids.get("task_id") or "", origin, script)
    current_call.set(call)
    if ids.get("tool_call_id"):
        _running[_key(ids)] = call
    return call


def _known(tool: str, ids: Json) -> Call | None:
    call = _running.get(_key(ids)) if ids.get("tool_call_id") else running_call()
    return call if call and call.tool == tool else None


def _calling_script() -> Call | None:
    """A script's calls have no id, and run with a copy of its context."""
    last = current_call.get()
    outer = last and (last.parent or last)
    return outer if outer and outer.tool == "execute_code" and threading.get_ident() not in outer.threads else None


def _key(ids: Json) -> tuple[str, str]:
    return ids.get("turn_id") or "", ids.get("tool_call_id") or ""


def _activity(active: Runtime, origin: Origin, facts: Json) -> None:
    if active.tells_of(origin) or origin.kind == "run":
        active.ledger.tell({"type": "activity", "origin": origin.report(), **facts})


def _brief(value: Any) -> Any:
    size = len(value if isinstance(value, str) else str(value))
    return value if size <= _PREVIEW_CHARACTERS else f"({size} characters)"


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: function for function in functions}


HOOKS = _by_name(
    *(pre_llm_call, on_session_finalize, subagent_start, subagent_stop),
    *(pre_tool_call, pre_approval_request, post_approval_response, post_tool_call),
)
MIDDLEWARE = _by_name(tool_request, tool_execution)
