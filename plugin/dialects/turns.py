"""The one function that every turn runs through. Hermes's hooks miss a turn that fails, and never give its agent."""

import importlib.util
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from ..calls import Json
from .names import around, hermes

_LOOPS = ("agent.conversation_loop", "hermes_agent.agent.conversation_loop")


class _Watch:
    """Importing the loop would slow every `hermes` command, so it is wrapped when Hermes imports it."""

    def __init__(self, wrapper: Callable[..., Any]) -> None:
        self._wrapper, self._finding, self.is_on = wrapper, False, False
        sys.meta_path.insert(0, self)

    def catch_up(self) -> bool:
        loop: Any = next((sys.modules[name] for name in _LOOPS if name in sys.modules), None)
        if not self.is_on and hasattr(loop, "run_conversation"):
            loop.run_conversation, self.is_on = around(loop.run_conversation, self._wrapper), True
        return self.is_on

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> Any:
        if fullname not in _LOOPS or self._finding:
            return None
        self._finding = True
        try:
            spec: Any = importlib.util.find_spec(fullname)
        finally:
            self._finding = False
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader.exec_module = around(spec.loader.exec_module, self._load)
        return spec

    def _load(self, original: Any, module: Any) -> None:
        original(module)
        self.catch_up()


_watch = cache(_Watch)


def watch(wrapper: Callable[..., Any]) -> bool:
    """Runs each turn as `wrapper(original, agent, …)`. It may be repeated, and says whether that has begun."""
    return _watch(wrapper).catch_up()


def is_conversation(agent: Any) -> bool:
    """Subagents, reviews and side tasks work within somebody else's conversation."""
    is_side_task = str(agent.session_id).startswith(("bg_", "btw_", "preview_"))
    return not (agent.platform in ("subagent", "curator") or getattr(agent, "_persist_disabled", False) or is_side_task)


def ending_of(result: Json) -> tuple[str, str]:
    """How a turn ended, and its last words."""
    if result.get("interrupted"):
        return "stopped", ""
    if result.get("failed") or (result.get("error") and not result.get("completed")):
        return "failed", str(result.get("error") or result.get("final_response") or "")
    return "done", str(result.get("final_response") or "")


def leave_thread(agent: Any) -> None:
    """For a stopped turn. Hermes repeats the stop by thread id, which would hit the next thread to get that id."""
    if getattr(agent, "_execution_thread_id", None) == threading.get_ident():
        agent._execution_thread_id = None
        hermes.set_interrupt(False)
