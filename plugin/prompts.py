"""The prompts that Hermes shows by itself. Each raises an ask as well, and the first answer wins."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from .approvals import Approval, Prompt
from .calls import PLATFORM, Call, Json, Origin, current_turn, running_call
from .dialects import buttons, dialect, is_understood, terminal
from .dialects.gateway import adapters_of
from .origins import origin_here
from .runtime import Runtime


@dataclass
class Trial:
    """What happened while one of Hermes's checks judged a call."""

    prompt: Prompt
    # A person was shown a prompt.
    asked: bool = False
    # Hermes applied its rule for calls that nobody can be asked about.
    nobody: bool = False
    # A subagent's prompt went away with its parent's turn.
    outlived: bool = False
    ask: Approval | None = None


current_trial: ContextVar[Trial | None] = ContextVar("shonin_trial", default=None)
# The ask that this thread waits on. It reaches send_exec_approval, and the post hook.
current_ask: ContextVar[Approval | None] = ContextVar("shonin_ask", default=None)
# What the pre hook said of a prompt that has no entry in the queue.
_announced: ContextVar[Prompt | None] = ContextVar("shonin_announced", default=None)
# The CLI shows one panel at a time, and a card stands only for the one on screen.
_panel_lock = threading.Lock()


def announced(runtime: Runtime, hook: Json) -> None:
    """Hermes is about to wait for a person."""
    call, trial = running_call(), current_trial.get()
    origin = call.origin if call else origin_here(hook.get("session_id", ""))
    prompt = Prompt(hook["command"], hook.get("description", ""), [*hook.get("pattern_keys", [])])
    prompt.session, prompt.surface = hook["session_key"], hook.get("surface", "")
    # An equal ask that waits behind another has no entry of its own.
    entry = None if hook.get("coalesced") else dialect().entry_for(hook)
    current_ask.set(None)
    buttons.current_buttons.set(None)
    _announced.set(None if entry else prompt)
    # In the CLI, a subagent's prompt is a fixed answer that nobody sees.
    asked = bool(entry) or prompt.surface != "cli" or not origin.subagent
    if trial:
        trial.prompt, trial.asked = prompt, asked
    if call and asked and not hook.get("coalesced"):
        call.asked = True
    if not entry:
        return
    prompt.limit_to(entry.data)
    answerable = _is_answerable(runtime, origin, prompt)
    ask = Approval(prompt, origin, call, partial(dialect().settle, entry), answerable=answerable)
    ask.key = entry.key
    ask.buttons = buttons.Buttons(prompt.session)
    ask.buttons.settle = ask.settle
    buttons.current_buttons.set(ask.buttons)
    current_ask.set(ask)
    open_ask(runtime, ask)


def answered(runtime: Runtime, choice: str) -> None:
    """Hermes has stopped waiting."""
    ask, trial, call = current_ask.get(), current_trial.get(), running_call()
    current_ask.set(None)
    _announced.set(None)
    with runtime.ledger.lock:
        if trial and call and call.origin.subagent and _was_torn_down(ask, choice):
            # The subagent goes on working, so its card stays for `guards` to go on waiting with.
            trial.outlived = True
            if ask and ask.answerable:
                return
        if ask:
            close_ask(runtime, ask, choice)


def show_panel(runtime: Runtime, original: Callable[..., str], command: str, description: str, **flags: Any) -> str:
    """Stands in for the thread's callback: the CLI's panel, an editor's prompt, or a subagent's fixed answer."""
    call, trial, cli = running_call(), current_trial.get(), terminal.cli_here()
    prompt = _announced.get() or (trial.prompt if trial else Prompt(command, description))
    _announced.set(None)
    prompt.command = command
    prompt.limit_to(flags)
    if call and trial:
        unseen = bool(cli) and not terminal.is_on_screen(cli)
        trial.nobody = unseen or (call.origin.subagent and not cli)
        trial.asked = not trial.nobody
        # Hermes would wait out its timeout at a panel that nobody sees, so `guards` waits in its place.
        if unseen and (call.rule in prompt.classes or can_ask_owner(runtime, call)):
            return "deny"
    if not (cli and terminal.is_on_screen(cli) and is_understood()):
        return original(command, description, **flags)
    with _panel_lock:
        settle = partial(terminal.answer_panel, cli, command)
        ask = Approval(prompt, call.origin if call else origin_here(), call, settle, seconds=terminal.panel_seconds())
        open_ask(runtime, ask)
        choice = "cancelled"
        try:
            choice = original(command, description, **flags)
        finally:
            close_ask(runtime, ask, choice)
    return choice


def can_ask_owner(runtime: Runtime, call: Call) -> bool:
    wanted = not call.origin.is_automatic or runtime.settings.get("ask_unattended")
    return bool(wanted and is_understood() and runtime.link().reaches_device())


def open_ask(runtime: Runtime, ask: Approval) -> None:
    for call in ask.calls[:1]:
        call.asked, ask.tells_result = True, runtime.sends_sessions
        call.awaited_by += [ask.key] if ask.tells_result else []
    if trial := current_trial.get():
        trial.ask = ask
    if (turn := current_turn.get()) and turn.is_told:
        runtime.sessions.locate(turn)
    runtime.ledger.open(ask)
    if ask.answerable:
        runtime.link()


def close_ask(runtime: Runtime, ask: Approval, choice: str) -> None:
    runtime.expect_grant(ask.prompt.session, ask.prompt.classes, choice)
    with runtime.ledger.lock:
        runtime.ledger.end(ask, ask.ending_for(choice))


def _was_torn_down(ask: Approval | None, choice: str) -> bool:
    if ask:
        return not ask.withdrawn and ask.ending_for(choice)["how"] == "turn_ended"
    return choice == "cancelled"


def _is_answerable(runtime: Runtime, origin: Origin, prompt: Prompt) -> bool:
    """Whether a device may answer an ask that Hermes also shows elsewhere."""
    settings = runtime.settings
    # A cron job that a chat has started has no platform, but its prompt goes to that chat.
    platform = origin.platform or "".join(prompt.session.split(":")[2:3])
    has_own_prompt = origin.kind == "chat" or platform != origin.platform
    safe = not has_own_prompt or platform == PLATFORM or prompt.surface == "cli"
    if not safe:
        bound = [
            buttons.bind(each) for each in adapters_of(runtime.gateway and runtime.gateway.gateway_runner, platform)
        ]
        safe = bool(settings.get("answer_where_safe") and bound and all(bound))
    wanted = not origin.is_automatic or settings.get("ask_unattended")
    return bool(settings.get("answer_everywhere") or (safe and wanted))
