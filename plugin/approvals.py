"""A call that waits for approval, as an ask."""

import math
import os
import time
from dataclasses import dataclass, field

from .calls import Call, Json, Origin
from .dialects.buttons import Buttons, Settle
from .dialects.names import has, hermes
from .dialects.paths import folder_of
from .dialects.settings import approvals, setting
from .files import dry_run
from .ledger import Ask
from .place import place_of, runs_here

# The post hook follows an entry's removal at once, unless Hermes could not notify anybody.
_POST_HOOK_SECONDS = 3.0


@dataclass
class Prompt:
    """What Hermes asks."""

    # Its own text for the call, which is redacted or only a label.
    command: str
    description: str = ""
    # Its pattern keys: what a lasting choice grants.
    classes: list[str] = field(default_factory=list)
    session: str = ""
    surface: str = ""
    allow_permanent: bool = True
    allow_session: bool = True
    smart_denied: bool = False

    def limit_to(self, flags: Json) -> None:
        for name in ("allow_permanent", "allow_session", "smart_denied"):
            setattr(self, name, bool(flags.get(name, getattr(self, name))))

    @property
    def mcp_server(self) -> str | None:
        return self.surface.partition("/")[2] if self.surface.startswith("mcp-elicitation") else None


class Approval(Ask):
    """`settle` answers whatever waits in Hermes: an entry in its queue, the CLI's panel, or a call that we hold."""

    def __init__(
        self,
        prompt: Prompt,
        origin: Origin,
        call: Call | None,
        settle: Settle,
        *,
        answerable: bool = True,
        unattended: bool = False,
        seconds: int | None = None,
    ) -> None:
        self.prompt, self.settle, self.answerable = prompt, settle, answerable
        self.buttons: Buttons | None = None
        # Hermes is being told "deny" although nobody denied it.
        self.withdrawn = False
        self._abandoned_at: float | None = None
        known = call if call and prompt.mcp_server is None and _is_about(call, prompt) else None
        self._files = dry_run(known) if known else None
        once_only = (
            origin.is_unattended
            or prompt.mcp_server is not None
            or not prompt.classes
            or not (prompt.allow_session or prompt.smart_denied)
            or bool(known and known.touches_shonin)
        )
        self._choices = {"once", "deny"} if answerable else set()
        if answerable and not (once_only or prompt.smart_denied):
            self._choices |= {"always"} if prompt.allow_permanent else set()
            self._choices |= set() if origin.subagent else {"session"}
        subject = {
            "call": self._describe(known),
            "classes": prompt.classes,
            "queue": prompt.session,
            "allowPermanent": prompt.allow_permanent,
            "onceOnly": once_only,
            "answerable": answerable,
            "unattended": unattended or origin.is_unattended,
        }
        self._cutoff = _cutoff(call, prompt.mcp_server)
        deadline = time.time() + (approvals()["timeoutSeconds"] if seconds is None else seconds)
        super().__init__(origin, subject, "hook", min(deadline, self._cutoff), call)

    def refusal(self, decision: Json) -> str | None:
        # In process, Hermes takes any word but "deny" for an approval.
        if decision["choice"] not in self._choices:
            return "invalid"
        return "stale" if decision["choice"] != "deny" and self._files and self._files.is_stale() else None

    def apply(self, decision: Json) -> bool:
        return not self.withdrawn and self.settle(decision["choice"], decision["text"])

    def withdraw(self) -> None:
        self.stopped, self.withdrawn = self.is_stopped(), True
        self.settle(None, None)

    def sweep(self) -> Json | None:
        # A script or an MCP call that has given up leaves its entry behind, and an allow would still run it.
        orphaned = time.time() >= self._cutoff or any(each.ended for each in self.calls)
        if not self.withdrawn and not self.decision and (orphaned or self.is_stopped()):
            self.withdraw()
        if not (self.calls[0].ended if self.calls else time.time() >= self.deadline):
            return None
        self._abandoned_at = self._abandoned_at or time.monotonic()
        return self.unanswered() if time.monotonic() - self._abandoned_at > _POST_HOOK_SECONDS else None

    def ending_for(self, choice: str) -> Json:
        """What Hermes's `choice` means. A stop reaches it as "deny", as does the timeout of an older CLI."""
        if self.decision and self.decision["choice"] == choice:
            return self.answered()
        by_nobody = self.withdrawn or self.is_stopped() or time.time() >= self.deadline
        if choice in ("timeout", "cancelled", "notify_failed") or (choice == "deny" and by_nobody):
            return self.unanswered()
        return {"how": "answered", "choice": choice if choice in ("session", "always", "deny") else "once"}

    def ended(self) -> None:
        if self.buttons and self.buttons.retire and self.ending and "decision" in self.ending:
            denied = self.ending["choice"] == "deny"
            self.buttons.retire("❌ Denied in Shōnin." if denied else "✅ Allowed in Shōnin.")

    def _describe(self, known: Call | None) -> Json:
        prompt = self.prompt
        if known:
            described = describe(known) | {"files": self._files.changes() if self._files else []}
        elif prompt.mcp_server is not None:
            request = {"server": prompt.mcp_server, "message": prompt.command}
            described = {"tool": "mcp_elicitation", "arguments": request}
        else:
            described = {"tool": "unknown", "arguments": {"command": prompt.command}, "incomplete": "unreadable"}
        return described | {
            "reason": prompt.description,
            "smartDenied": prompt.smart_denied,
            "scannerFinding": any(name.startswith("tirith:") for name in prompt.classes),
        }


class Blocked(Ask):
    """A call that Hermes refused without asking. It goes straight to the log."""

    def __init__(self, call: Call, reason: str) -> None:
        described = describe(call) | {"reason": reason}
        subject = {"call": described, "classes": [], "queue": "", "allowPermanent": False, "onceOnly": False}
        super().__init__(call.origin, subject, "hook", time.time(), call)
        self.ending = {"how": "nobody_to_ask" if call.unanswerable else "refused_outright", "waited": 0}


def describe(call: Call) -> Json:
    folder = folder_of(call.tool, call.task_id)
    # In a container or on another host, this machine's files say nothing about the call's.
    place = {"place": place_of(folder)} if folder and runs_here() else {}
    workdir = call.arguments.get("workdir") if call.tool == "terminal" else None
    if workdir and isinstance(workdir, str):
        folder = workdir if workdir.startswith("~") else os.path.join(folder or "", workdir)
    return {
        "tool": call.tool,
        "arguments": call.arguments,
        "folder": folder,
        "touchesShonin": call.touches_shonin,
    } | place


def script_text(code: object) -> str:
    """How Hermes words an execute_code call."""
    return f"execute_code <<'PY'\n{code}\nPY"


def _is_about(call: Call, prompt: Prompt) -> bool:
    """Whether Hermes asks about the very text that the card will show. Another plugin may have rewritten it."""
    if any(name.startswith("plugin_rule:") for name in prompt.classes):
        return prompt.command.startswith(f"<{call.tool}>")
    if call.tool not in ("terminal", "execute_code"):
        # A tool's own question, such as that before a write to AGENTS.md, holds only a label.
        return prompt.command.startswith(("<", f"{call.tool}:"))
    text = call.arguments.get("command") if call.tool == "terminal" else script_text(call.arguments.get("code"))
    redactions = [name for name in ("redact_sensitive_text", "redact_approval_display") if has(name)]
    return isinstance(text, str) and (
        prompt.command == text or any(getattr(hermes, name)(text) == prompt.command for name in redactions)
    )


def _cutoff(call: Call | None, mcp_server: str | None) -> float:
    """When the script or MCP call that waits for this answer gives up, whatever the approval timeout."""
    if mcp_server is not None:
        server = setting("mcp_servers", mcp_server)
        elicitation = time.time() + float((server.get("elicitation") or {}).get("timeout", 300))
        return min(elicitation, (call.started if call else time.time()) + float(server.get("timeout", 300)))
    if call and call.parent:
        return call.parent.started + float(setting("code_execution").get("timeout", 300))
    return math.inf
