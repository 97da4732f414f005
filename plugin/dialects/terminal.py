"""The prompt of Hermes's classic CLI. It has no queue: each thread has a callback that shows a panel and waits."""

import inspect
import time
from collections.abc import Callable
from typing import Any

from .names import around, find, has, hermes
from .settings import timeout_in

# A grant can answer before the callback has put its panel up.
_APPEARING_SECONDS = 1
# When a key was last pressed, for each screen that is being followed.
_pressed_at: dict[int, float] = {}


def wrap_callback(wrapper: Callable[..., str]) -> None:
    """For this thread, and those that Hermes starts from it."""
    if (callback := _callback()) and getattr(callback, "shonin", None) is not wrapper:
        wrapped = around(callback, wrapper)
        wrapped.shonin = wrapper  # type: ignore[attr-defined]
        hermes.set_approval_callback(wrapped)


def cli_here() -> Any:
    """The CLI that this thread's callback belongs to. An editor's and a subagent's belong to none."""
    cli = getattr(inspect.unwrap(_callback()), "__self__", None)
    return cli if hasattr(cli, "_approval_state") else None


def is_on_screen(cli: Any) -> bool:
    """Under `chat -q` the panel waits all the same, though nobody can see it."""
    return getattr(cli, "_app", None) is not None


def follow_keys(cli: Any) -> None:
    """Call it as a turn begins. The first one began with a key."""
    keys: Any = getattr(getattr(cli, "_app", None), "key_processor", None)
    if keys and id(keys) not in _pressed_at:
        _pressed_at[id(keys)] = time.time()
        keys.after_key_press += lambda _: _pressed_at.update({id(keys): time.time()})


def last_key_at() -> float:
    """An older CLI asks its terminal where the cursor is whenever it prints, and the answer looks like typing."""
    return max(_pressed_at.values(), default=time.time())


def panel_seconds() -> int:
    """The CLI reads its timeout once, when it starts."""
    return timeout_in(hermes.CLI_CONFIG.get("approvals") or {})


def answer_panel(cli: Any, command: str, choice: str | None, _reason: str | None) -> bool:
    """Answers the panel that shows this very text, as a key would. The first answer in its queue counts."""
    deadline = time.monotonic() + _APPEARING_SECONDS
    while not (panel := cli._approval_state) or panel.get("command") is not command:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    panel["response_queue"].put(choice or "deny")
    return True


def _callback() -> Any:
    return find("_get_approval_callback")() if has("_get_approval_callback") and has("set_approval_callback") else None
