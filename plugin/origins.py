"""Tells where a turn came from. Hermes marks each kind of turn in a way of its own."""

import os
import re

from .calls import Origin, current_turn
from .dialects import gateway, terminal
from .dialects.names import hermes

# A subagent's threads may carry no session, so its parent's origin is noted when it starts.
subagent_origins: dict[str, Origin] = {}


def origin_here(session_id: str = "") -> Origin:
    """A process inherits the marks of the chat that started it, so its own marks come first."""
    if known := subagent_origins.get(session_id):
        return known
    if (turn := current_turn.get()) and turn.is_told:
        return turn.origin
    if job := re.fullmatch(r"cron_(.+)_\d{8}_\d{6}.*", session_id):
        return Origin("cron", "", session_id, session_id, name=job[1])
    if task := os.getenv("HERMES_KANBAN_TASK"):
        return Origin("kanban", "", session_id, session_id, name=task)
    cli = terminal.cli_here()
    if hermes.get_session_env("HERMES_SINGLE_QUERY_SESSION") or (cli and not terminal.is_on_screen(cli)):
        return Origin("query", "", session_id, session_id)
    return Origin("cli", "", session_id, session_id) if cli else _by_session(session_id)


def _by_session(session_id: str) -> Origin:
    platform, session, chat, name = (
        hermes.get_session_env(f"HERMES_SESSION_{part}") for part in ("PLATFORM", "KEY", "CHAT_ID", "CHAT_NAME")
    )
    if platform == "api_server":
        if re.fullmatch(r"run_\w+", session):
            return Origin("run", platform, session, session_id)
        client = gateway.current_client.get()
        return Origin("api", platform, session, session_id, name=client.request.path if client else "", client=client)
    if platform:
        return Origin("webhook" if platform.endswith("webhook") else "chat", platform, session, session_id, chat, name)
    if session and os.getenv("HERMES_GATEWAY_SESSION"):
        return Origin("tui", "", session, session_id)
    return Origin("background", "", session_id, session_id)
