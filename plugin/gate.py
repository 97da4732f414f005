"""Which calls must ask beyond those that Hermes gates itself. This runs for every tool call."""

import os
import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import hermes_private
from .origins import Call, Json

NOBODY_TO_ASK = "BLOCKED: this call needs a person's approval, and there is nobody to ask here."

_QUOTING = str.maketrans("", "", "\"'\\")
_COMMAND = re.compile(r"(?<![\w.-])shonin(?![\w./-])")


class Gate:
    def __init__(self, tools: list[str], own_paths: list[str]) -> None:
        self._tools = set(tools)
        spellings = {spelling for path in own_paths for spelling in _spellings(path)}
        self._names = {".shonin", "SHONIN_HOME", *spellings}
        self._own_paths = re.compile("|".join(rf"{re.escape(name)}(?![\w-])" for name in self._names))

    def touches_shonin(self, call: Call) -> bool:
        """A guard against an agent that would pair or answer for itself. A determined one can evade it."""
        runs_code = call.tool in ("terminal", "execute_code", "process")
        texts = [text.translate(_QUOTING) if runs_code else text for text in _strings(call.arguments)]
        if isinstance(path := call.arguments.get("path"), str):
            texts.append(_resolved(path, call.task_id))
        return any(
            (any(name in text for name in self._names) and self._own_paths.search(text))
            or (runs_code and "shonin" in text and _COMMAND.search(text))
            for text in texts
        )

    def directive(self, call: Call) -> Json | None:
        if not call.touches_shonin and call.tool not in self._tools:
            return None
        # Wherever Hermes would skip the question, it would run the call.
        cron_unfixed = hermes_private.missing() and os.getenv("HERMES_CRON_SESSION")
        if not call.origin["platform"] or cron_unfixed or (call.touches_shonin and hermes_private.is_asking_off()):
            return {"action": "block", "message": NOBODY_TO_ASK}
        if not call.touches_shonin:
            return {"action": "approve", "message": f"{call.tool} is gated by shonin", "rule_key": call.tool}
        # A rule that is never used again cannot be granted for good, from here or from elsewhere.
        message = "it touches shonin's own state or command line"
        return {"action": "approve", "message": message, "rule_key": f"shonin:{uuid.uuid4().hex}"}


def _spellings(path: str) -> list[str]:
    home = f"{Path.home()}/"
    under_home = [f"{prefix}/{path.removeprefix(home)}" for prefix in ("~", "$HOME", "${HOME}")]
    return [path, os.path.realpath(path), *(under_home if path.startswith(home) else [])]


def _resolved(path: str, task_id: str) -> str:
    try:
        return hermes_private.resolve_path(path, task_id)
    except (OSError, ValueError, RuntimeError, AttributeError, ImportError):
        return path


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
