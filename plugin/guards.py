"""Calls that Hermes blocks for want of a person. Hermes judges each call first, exactly as it would alone. Only if its
verdict is that nobody can be asked is the call held, outside Hermes's queue, where nothing but a device can answer."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from .approvals import Approval, Prompt, script_text
from .calls import Call, Json, running_call
from .dialects import grants
from .dialects.names import has, hermes, wrap
from .dialects.settings import is_yolo
from .gate import NOBODY_TO_ASK
from .prompts import Trial, can_ask_owner, close_ask, current_trial, open_ask
from .runtime import Runtime

Verdict = TypeVar("Verdict")

_PENDING = ("pending_approval", "approval_required")
_DO_NOT_RETRY = "Do NOT retry it, and do NOT attempt the same outcome in another way."


def install(runtime: Runtime) -> None:
    wrap("check_all_command_guards", partial(_command, runtime))
    wrap("check_execute_code_guard", partial(_script, runtime))
    wrap("_run_approval_gate", partial(_action, runtime))
    wrap("_request_protected_instruction_approval", partial(_instruction_write, runtime))
    wrap("request_elicitation_consent", partial(_elicitation, runtime))
    # Hermes reads these settings only once it knows that it would not refuse outright, and that nobody is there.
    for kind in ("cron", "single_query", "unattended"):
        wrap(f"_get_{kind}_approval_mode", _note_nobody)


def _note_nobody(original: Any) -> Any:
    if trial := current_trial.get():
        trial.nobody = True
    return original()


def _command(runtime: Runtime, original: Any, command: str, *args: Any, **kwargs: Any) -> Json:
    return _judge(runtime, Prompt(command), lambda: original(command, *args, **kwargs))


def _script(runtime: Runtime, original: Any, code: str, *args: Any, **kwargs: Any) -> Json:
    verdict = _judge(runtime, Prompt(script_text(code)), lambda: original(code, *args, **kwargs))
    if call := running_call():
        # A script's time limit runs from when it is allowed.
        call.started = time.time()
    return verdict


def _action(runtime: Runtime, original: Any, **asked: Any) -> Json:
    prompt = Prompt(asked["display_target"], asked["description"], [asked["pattern_key"]])
    return _judge(runtime, prompt, lambda: original(**asked))


def _instruction_write(
    runtime: Runtime, original: Callable[..., str | None], files: list[str], *args: Any, **kwargs: Any
) -> str | None:
    prompt = Prompt("<write>", f"It writes to {', '.join(files)}, which steers the agent.", allow_session=False)
    trial, refusal = _observe(prompt, lambda: original(files, *args, **kwargs))
    call = running_call()
    if not refusal or not call or (trial.asked and not trial.outlived):
        return refusal
    ask = _hold(runtime, call, trial, unattended=True)
    return _refusal_in(ask) if ask else refusal


def _elicitation(runtime: Runtime, original: Callable[..., str], message: str, description: str, **kwargs: Any) -> str:
    prompt = Prompt(message, description, surface=kwargs.get("surface", "mcp-elicitation"))
    trial, consent = _observe(prompt, lambda: original(message, description, **kwargs))
    call = running_call()
    # Outside these turns, a refusal may be the person's own, at a prompt that fired no hook.
    lacks_prompt = call and (call.origin.is_unattended or call.origin.subagent or call.origin.kind == "run")
    if consent == "accept" or not call or not lacks_prompt or (trial.asked and not trial.outlived):
        return consent
    ask = _hold(runtime, call, trial, unattended=True)
    return "accept" if ask and not _refusal_in(ask) else consent


def _observe(prompt: Prompt, check: Callable[[], Verdict]) -> tuple[Trial, Verdict]:
    trial = Trial(prompt)
    token = current_trial.set(trial)
    try:
        return trial, check()
    finally:
        current_trial.reset(token)


def _judge(runtime: Runtime, prompt: Prompt, check: Callable[[], Json]) -> Json:
    if not (call := running_call()):
        return check()
    gated = call.rule in prompt.classes
    prompt.session = hermes.get_current_session_key()
    trial, verdict = _observe(prompt, check)
    if gated and not trial.asked and not (verdict.get("approved") and _is_exempt(call, prompt)):
        # Hermes runs a gated call unasked under `cron_mode: approve` and the like.
        verdict = {"approved": False, "message": NOBODY_TO_ASK}
    elif verdict.get("approved"):
        return verdict
    elif not (trial.nobody or trial.outlived or verdict.get("status") in _PENDING):
        return _with_reason(verdict, trial.ask)
    _complete(trial.prompt, verdict)
    # Hermes looks at no grant before it blocks a script for want of a person.
    if not gated and (not call.origin.subagent or (trial.nobody and call.tool == "execute_code")):
        trial.prompt.allow_session = False
    if not (ask := _hold(runtime, call, trial, unattended=not gated)):
        return verdict
    if refusal := _refusal_in(ask):
        return {"approved": False, "message": refusal, "user_consent": False}
    return {"approved": True, "message": None, "user_approved": True, "description": trial.prompt.description}


def _is_exempt(call: Call, prompt: Prompt) -> bool:
    """Whether the person has said that this gated tool need not ask."""
    granted = not call.origin.is_automatic and hermes.is_approved(prompt.session, call.rule)
    return not call.touches_shonin and bool(granted or is_yolo())


def _with_reason(verdict: Json, ask: Approval | None) -> Json:
    """The CLI's panel takes a choice and no reason."""
    reason = ask and ask.ending and "decision" in ask.ending and ask.decision and ask.decision["text"]
    if not reason or reason in str(verdict.get("message")):
        return verdict
    return verdict | {"message": f'{verdict.get("message")} Reason given by the user: "{reason}".'}


def _complete(prompt: Prompt, verdict: Json) -> None:
    """Takes from a refusal what Hermes would have put in its prompt."""
    _, name, flag = hermes.detect_dangerous_command(prompt.command) if has("detect_dangerous_command") else [None] * 3
    if not prompt.classes and (name := verdict.get("pattern_key") or name):
        prompt.classes, prompt.allow_permanent = [name], not name.startswith("tirith:")
    prompt.limit_to(verdict)
    prompt.description = prompt.description or verdict.get("description") or flag or str(verdict.get("message"))


def _hold(runtime: Runtime, call: Call, trial: Trial, unattended: bool) -> Approval | None:
    """Asks the owner, and waits. None if there is no owner to ask."""
    ledger, answered = runtime.ledger, threading.Event()

    def settle(_choice: str | None, _reason: str | None) -> bool:
        was_open = not answered.is_set()
        answered.set()
        return was_open

    ask = trial.ask if trial.ask and not trial.ask.ending else None
    if not can_ask_owner(runtime, call) or call.origin.has_hung_up:
        call.unanswerable = True
        if ask:
            close_ask(runtime, ask, "cancelled")
        return None
    if ask:
        with ledger.lock:
            ask.settle = settle
            if ask.missed:
                ledger.decide(ask.missed)
    else:
        ask = Approval(trial.prompt, call.origin, call, settle, unattended=unattended)
        open_ask(runtime, ask)
    _wait(runtime, ask, answered)
    with ledger.lock:
        answered.set()
        choice = ask.decision["choice"] if ask.decision and not ask.ending else "timeout"
        close_ask(runtime, ask, choice)
    grants.store(ask.prompt.session, ask.prompt.classes, choice)
    return ask


def _wait(runtime: Runtime, ask: Approval, answered: threading.Event) -> None:
    """Hermes is told that a person is being waited for, or it would give the turn or the tool up as stalled."""
    activity = dict.fromkeys(("start", "last_touch"), time.monotonic())
    with hermes.human_wait_window() if has("human_wait_window") else nullcontext():
        while (left := ask.deadline - time.time()) > 0 and not answered.wait(min(left, 1)):
            if ask.is_stopped() or runtime.link().devices == 0:
                return
            if has("touch_activity_if_due"):
                hermes.touch_activity_if_due(activity, "waiting for user approval")


def _refusal_in(ask: Approval) -> str | None:
    """What to tell the model, unless a device allowed the call."""
    if not (ask.ending and "decision" in ask.ending and ask.decision):
        return f"BLOCKED: The user did not answer, and silence is not consent. {_DO_NOT_RETRY}"
    if ask.decision["choice"] != "deny":
        return None
    reason = f' Reason given by the user: "{ask.decision["text"]}".' if ask.decision["text"] else ""
    return f"BLOCKED: The user denied this call.{reason} {_DO_NOT_RETRY}"
