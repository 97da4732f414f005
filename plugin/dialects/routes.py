"""The ways to start another turn in a conversation. Each may block, and raises if Hermes does not take the text."""

import asyncio
import json
import sys
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from ..calls import PLATFORM, Origin, RefusedError, Turn
from .gateway import adapters_of, api_server
from .names import hermes

# It is given the conversation as it stood at the end of its last turn.
Route = Callable[[Origin, str], None]

# A chat's turn is over a little before the gateway has delivered its reply.
_DELIVERING_SECONDS = 8


def route_for(turn: Turn, gateway: Any) -> Route | None:
    """Call it within the turn. `gateway` is our adapter, in a process that has one."""
    kind, runner = turn.origin.kind, gateway and gateway.gateway_runner
    if kind == "chat" and hasattr(getattr(runner, "session_store", None), "list_sessions"):
        return partial(_to_chat, gateway)
    if kind in ("run", "api") and runner and (api := api_server(runner)):
        return partial(_to_api, api["url"], api["key"])
    if kind == "cli" and hasattr(turn.cli, "_pending_input"):
        return partial(_to_cli, turn.cli)
    handle = getattr(sys.modules.get("tui_gateway.server"), "handle_request", None)
    if kind == "tui" and handle and (window := hermes.get_session_env("HERMES_UI_SESSION_ID")):
        return partial(_to_tui, handle, window)
    return None


def stored_chats(gateway: Any) -> list[tuple[Origin, Route]]:
    """The chats that outlast a restart of the gateway, the latest first."""
    chats: list[tuple[Origin, Route]] = []
    for entry in getattr(getattr(gateway.gateway_runner, "session_store", None), "list_sessions", list)():
        if (source := entry.origin) and not source.platform.value.endswith(("webhook", "api_server")):
            platform, chat, name = source.platform.value, str(source.chat_id), source.chat_name or ""
            origin = Origin("chat", platform, entry.session_key, entry.session_id, chat, name)
            chats.append((origin, partial(_to_chat, gateway)))
    return chats


def _to_chat(gateway: Any, origin: Origin, text: str) -> None:
    """The text arrives as if whoever began the chat had sent it there."""
    runner, is_command = gateway.gateway_runner, text.startswith("/")
    entries = runner.session_store.list_sessions()
    source = next((entry.origin for entry in entries if entry.session_key == origin.session), None)
    adapters = [gateway] if origin.platform == PLATFORM else adapters_of(runner, origin.platform)
    if len(adapters) > 1 and source:
        adapters = [runner._adapter_for_source(source)]
    if not source or not adapters:
        raise RefusedError("not_possible", "Hermes is no longer connected to this chat.")
    patience = time.monotonic() + _DELIVERING_SECONDS
    # While an update waits for an answer, an older Hermes takes any text for it.
    busy = getattr(adapters[0], "_active_sessions", {}), getattr(runner, "_update_prompt_pending", {})
    while not is_command and any(table.get(origin.session) for table in busy):
        if time.monotonic() > patience:
            raise RefusedError("not_possible", "Hermes is still busy in this chat. Try again in a moment.")
        time.sleep(0.05)
    event = hermes.MessageEvent(text=text, source=source)
    event.allow_gateway_control = is_command
    asyncio.run_coroutine_threadsafe(adapters[0].handle_message(event), gateway.loop).result()


def _to_api(url: str, key: str, origin: Origin, text: str) -> None:
    """It returns when the turn is over. Hanging up sooner would withdraw the turn's asks."""
    request = urllib.request.Request(
        f"{url}/api/sessions/{quote(origin.session_id, safe='')}/chat",
        json.dumps({"message": text}).encode(),
        {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
    )
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
    except OSError as error:
        raise RefusedError("gateway_error", f"Hermes's API server did not take the reply: {error}") from error


def _to_cli(cli: Any, origin: Origin, text: str) -> None:
    """Unlike `inject_message`, this never interrupts a turn that the person has just begun."""
    if cli.session_id != origin.session_id:
        raise RefusedError("not_possible", "That terminal has moved on to another session.")
    cli._pending_input.put(text)


def _to_tui(handle: Callable[..., Any], window: str, _origin: Origin, text: str) -> None:
    request = {"jsonrpc": "2.0", "id": 0, "method": "prompt.submit", "params": {"session_id": window, "text": text}}
    if error := (handle(request) or {}).get("error"):
        raise RefusedError("not_possible", f"Hermes's TUI did not take the reply: {error.get('message')}")
