"""Reads what a tool gave back."""

import json
from typing import Any

from .calls import Call, Json

# The bridge keeps less. It reads the rest to recognise a secret that its own cut would part from its name.
_OUTPUT_CHARACTERS = 16_000


def body_of(result: Any) -> Json:
    """Hermes may add a note of its own after a tool's JSON."""
    try:
        body = json.JSONDecoder().raw_decode(result)[0]
    except (ValueError, TypeError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def outcome_of(call: Call | None, body: Json, status: str) -> Json:
    """An older Hermes says `ok` of a command that has failed, so its exit code counts first."""
    code = body.get("exit_code") if type(body.get("exit_code")) is int else None
    failed = bool(code) if code is not None else status not in ("ok", "") or bool(body.get("error"))
    texts = [text for text in (body.get("output"), body.get("error")) if text and isinstance(text, str)]
    output = "\n".join(texts[:1] if len(texts) == 2 and texts[1] in texts[0] else texts)[-_OUTPUT_CHARACTERS:]
    if call and call.tool == "terminal" and call.arguments.get("background") and not failed:
        # It has only been started.
        return {"failed": None, "exitCode": None, "output": output}
    # Hermes gives -1 to a command that it did not run.
    return {"failed": failed, "exitCode": None if code == -1 else code, "output": output}


def block_in(body: Json, status: str) -> str | None:
    """Why Hermes refused a call, if it did."""
    if body.get("status") == "pending_approval":
        return str(body.get("description"))
    reason = str(body.get("error") or "")
    is_refusal = reason.startswith("BLOCKED") or (
        reason.startswith("⚠️") and any(mark in reason[:400] for mark in ("BLOCKED", "Asking the user"))
    )
    return reason.split("\n\n")[0] if status == "blocked" or is_refusal else None
