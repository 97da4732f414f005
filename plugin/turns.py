"""Follows each turn from its prompt to its end. Nothing that goes wrong here may break the turn."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .calls import Turn, current_turn
from .dialects import terminal, turns
from .origins import origin_here
from .runtime import Runtime

logger = logging.getLogger(__name__)


def watch() -> bool:
    return turns.watch(_run)


def prompted(runtime: Runtime, message: Any, task_id: str) -> None:
    """Where profiles share a gateway, every copy of the plugin sees each turn, but only its own gets this hook."""
    watch()
    turn = current_turn.get()
    if not turn or turn.is_told or not runtime.tells_of(turn.origin):
        return
    parts = message if isinstance(message, list) else [{"text": message}]
    text = "\n".join(str(part["text"]) for part in parts if isinstance(part, dict) and part.get("text"))
    turn.task_id, turn.on_end = task_id, runtime.sessions.finish
    runtime.sessions.begin(turn, text, runtime.gateway)
    runtime.link()


def _run(original: Any, agent: Any, *args: Any, **kwargs: Any) -> Any:
    token, turn = current_turn.set(None), None
    with _harmless():
        if turns.is_conversation(agent):
            current_turn.set(turn := Turn(agent, origin_here(agent.session_id or ""), terminal.cli_here()))
            terminal.follow_keys(turn.cli)
    # This stands if the turn is cut short by Ctrl-C or an exit.
    result: Any = {"interrupted": True}
    try:
        result = original(agent, *args, **kwargs)
    except Exception as error:
        result = {"failed": True, "error": error}
        raise
    finally:
        current_turn.reset(token)
        with _harmless():
            if turn:
                how, text = turns.ending_of(result)
                turn.end(how, text)
                if how == "stopped":
                    turns.leave_thread(agent)
    return result


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("shonin could not follow a turn")
