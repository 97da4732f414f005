"""Which calls must ask beyond those that Hermes gates itself. This runs for every tool call."""

import os
import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .calls import Call, Json
from .dialects import is_understood
from .dialects.names import has
from .dialects.paths import resolve_path
from .dialects.settings import approvals, is_yolo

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
        if (call.touches_shonin and is_yolo()) or not _will_be_asked(call):
            call.unanswerable = True
            return {"action": "block", "message": NOBODY_TO_ASK}
        rule, message = call.tool, f"{call.tool} is gated by shonin"
        if call.touches_shonin:
            # A rule that is never used again cannot be granted for good, from here or from elsewhere.
            rule, message = f"shonin:{uuid.uuid4().hex}", "it touches shonin's own state or command line"
        call.rule = f"plugin_rule:{rule}"
        return {"action": "approve", "message": message, "rule_key": rule}


def _will_be_asked(call: Call) -> bool:
    """Wherever Hermes skips the question, it runs the call. `guards` prevents that, if it can."""
    if is_understood() and has("_run_approval_gate"):
        return True
    has_prompt = call.origin.kind in ("chat", "cli", "tui") and not call.origin.subagent
    return has_prompt and approvals()["mode"] != "off"


def _spellings(path: str) -> list[str]:
    home = f"{Path.home()}/"
    under_home = [f"{prefix}/{path.removeprefix(home)}" for prefix in ("~", "$HOME", "${HOME}")]
    return [path, os.path.realpath(path), *(under_home if path.startswith(home) else [])]


def _resolved(path: str, task_id: str) -> str:
    try:
        return resolve_path(path, task_id)
    except (OSError, ValueError, RuntimeError, AttributeError):
        return path


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
