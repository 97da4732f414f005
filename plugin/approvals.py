"""An entry in Hermes's approval queue, as an ask."""

import os
import threading
import time
from typing import Any

from . import hermes_private
from .files import dry_run
from .ledger import Ask
from .origins import Call, Json, origin_here

# The post hook follows an entry's removal at once, unless Hermes could not notify anybody.
_POST_HOOK_SECONDS = 3.0


class Approval(Ask):
    def __init__(self, entry: Any, session: str, surface: str, call: Call | None) -> None:
        data = entry.data
        self.entry, self.session = entry, session
        self.classes: list[str] = list(data.get("pattern_keys", []))
        self._gone_since: float | None = None
        elicited = surface.startswith("mcp-elicitation")
        known = call if call and not elicited and _is_about(call, data) else None
        self._files = dry_run(known) if known else None
        if known:
            described = describe(known) | {"files": self._files.changes() if self._files else []}
        elif elicited:
            request = {"server": surface.partition("/")[2], "message": data["command"]}
            described = {"tool": "mcp_elicitation", "arguments": request}
        else:
            described = {"tool": "unknown", "arguments": {"command": data["command"]}, "incomplete": "unreadable"}
        smart_denied = bool(data.get("smart_denied"))
        described |= {
            "reason": data.get("description"),
            "smartDenied": smart_denied,
            "scannerFinding": any(name.startswith("tirith:") for name in self.classes),
        }
        permanent = data.get("allow_permanent") is not False
        once_only = elicited or data.get("allow_session") is False
        self._choices = {"once", "deny"}
        if not (smart_denied or once_only or (known and known.touches_shonin)):
            self._choices |= {"session", "always"} if permanent else {"session"}
        subject = {
            "call": described,
            "classes": self.classes,
            "queue": session,
            "allowPermanent": permanent,
            "onceOnly": once_only,
        }
        self._cutoff = _cutoff(call, surface)
        deadline = min(time.time() + hermes_private.approvals()["timeoutSeconds"], self._cutoff)
        super().__init__(call.origin if call else origin_here(), subject, "hook", deadline, call)
        self.threads.append(threading.get_ident())

    def refusal(self, decision: Json) -> str | None:
        # In process, Hermes takes any word but "deny" for an approval.
        if decision["choice"] not in self._choices:
            return "invalid"
        return "stale" if decision["choice"] != "deny" and self._files and self._files.is_stale() else None

    def apply(self, decision: Json) -> bool:
        return hermes_private.settle(self.session, self.entry, decision["choice"], decision["text"], self.threads)

    def sweep(self) -> Json | None:
        # A script or an MCP call that has given up leaves its entry behind, and an allow would still run it.
        orphaned = time.time() >= self._cutoff or (self.call and any(each.ended for each in self.call.lineage()))
        if orphaned or self.is_stopped():
            self.stopped = self.is_stopped()
            hermes_private.settle(self.session, self.entry, None, None, [])
        if self.entry.event.is_set() or hermes_private.is_queued(self.session, self.entry):
            return None
        self._gone_since = self._gone_since or time.monotonic()
        return self.unanswered() if time.monotonic() - self._gone_since > _POST_HOOK_SECONDS else None

    def ending_for(self, choice: str, decision: Json | None) -> Json:
        """What the post hook's `choice` means. A stop reaches it as "deny", and a teardown as "timeout"."""
        if decision and decision["choice"] == choice:
            return self.answered()
        if choice in ("timeout", "cancelled", "notify_failed") or (choice == "deny" and self.is_stopped()):
            return self.unanswered()
        return {"how": "answered", "choice": choice if choice in ("session", "always", "deny") else "once"}


class Blocked(Ask):
    """A call that Hermes refused without asking. It goes straight to the log."""

    def __init__(self, call: Call, reason: str, how: str) -> None:
        described = describe(call) | {"reason": reason}
        subject = {"call": described, "classes": [], "queue": "", "allowPermanent": False, "onceOnly": False}
        super().__init__(call.origin, subject, "hook", time.time(), call)
        self.ending = {"how": how, "waited": 0}


def describe(call: Call) -> Json:
    folder = hermes_private.folder_of(call.tool, call.task_id)
    workdir = call.arguments.get("workdir") if call.tool == "terminal" else None
    if workdir and isinstance(workdir, str):
        folder = workdir if workdir.startswith("~") else os.path.join(folder or "", workdir)
    return {"tool": call.tool, "arguments": call.arguments, "folder": folder, "touchesShonin": call.touches_shonin}


def _is_about(call: Call, data: Json) -> bool:
    """Whether the entry is for this call. Its own text is redacted, so it serves only to check."""
    from agent.redact import redact_sensitive_text

    if str(data.get("pattern_key")).startswith("plugin_rule:"):
        return str(data["command"]).startswith(f"<{call.tool}>")
    code = f"execute_code <<'PY'\n{call.arguments.get('code')}\nPY"
    text = {"terminal": call.arguments.get("command"), "execute_code": code}.get(call.tool)
    return isinstance(text, str) and redact_sensitive_text(text) == data["command"]


def _cutoff(call: Call | None, surface: str) -> float:
    """When the script or MCP call that waits for this answer gives up, whatever the approval timeout."""
    from hermes_cli.config import load_config

    if surface.startswith("mcp-elicitation"):
        server = (load_config().get("mcp_servers") or {}).get(surface.partition("/")[2]) or {}
        elicitation = time.time() + float((server.get("elicitation") or {}).get("timeout", 300))
        return min(elicitation, (call.started if call else time.time()) + float(server.get("timeout", 300)))
    if call and call.parent:
        return call.parent.started + float((load_config().get("code_execution") or {}).get("timeout", 300))
    return float("inf")
