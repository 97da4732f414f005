"""What the adapter needs to know of the gateway around it."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from ..calls import PLATFORM, Client, Json
from .names import around, has, hermes, shared_variable
from .settings import profile_name

# Each waiting run holds a thread of the loop's pool, which chat turns and name lookups need too.
_POOL_THREADS = 64

# The request to Hermes's API that this task of the event loop serves, and the client that this thread works for.
_current_request: ContextVar[Any] = shared_variable("shonin_request")
current_client: ContextVar[Client | None] = shared_variable("shonin_client")


class _Pool(ThreadPoolExecutor):
    """Hermes runs an API turn here, and passes none of the request's context on."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        client = Client(_current_request.get())

        def serve() -> Any:
            current_client.set(None if client.request is None else client)
            try:
                return work(*args, **kwargs)
            finally:
                client.served = True

        return super().submit(serve)


def follow_requests(runner: Any) -> list[str]:
    """Lets a turn see the HTTP request that started it. Returns what does not work."""

    def note_request(original: Any, server: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        _current_request.set(request)
        return original(server, request, *args, **kwargs)

    asyncio.get_running_loop().set_default_executor(_Pool(_POOL_THREADS, thread_name_prefix="asyncio"))
    if not _listener(runner):
        return []
    if not has("APIServerAdapter") or not hasattr(server := hermes.APIServerAdapter, "_check_auth"):
        return ["An ask stays open when its API client hangs up, because this Hermes lacks _check_auth."]
    server._check_auth = around(server._check_auth, note_request)
    return []


def api_server(runner: Any) -> Json | None:
    """Where this profile's runs start. In another profile's gateway it has a path and a key of its own."""
    listener = _listener(runner)
    if (
        not listener
        or not has("get_process_hermes_home")
        or hermes.get_hermes_home() == hermes.get_process_hermes_home()
    ):
        return listener
    key = has("get_secret") and hermes.get_secret("API_SERVER_KEY")
    return listener | {"url": f"{listener['url']}/p/{profile_name()}", "key": key} if key else None


def _listener(runner: Any) -> Json | None:
    """The API server's address and key, from the gateway's own configuration."""
    config = getattr(runner, "config", None) or hermes.load_gateway_config()
    api = config.platforms.get(hermes.Platform.API_SERVER)
    key = api and api.enabled and api.extra.get("key", os.getenv("API_SERVER_KEY"))
    if not key:
        return None
    host = api.extra.get("host", os.getenv("API_SERVER_HOST", "127.0.0.1"))
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    port = api.extra.get("port", os.getenv("API_SERVER_PORT", "8642"))
    return {"url": f"http://{f'[{host}]' if ':' in host else host}:{port}", "key": key, "local": True}


def adapters_of(runner: Any, platform: str) -> list[Any]:
    """Profiles that share a gateway have an adapter each."""
    tables = [getattr(runner, "adapters", {}), *getattr(runner, "_profile_adapters", {}).values()]
    return [adapter for table in tables for kind, adapter in list(table.items()) if kind.value == platform]


def is_starting(runner: Any) -> bool:
    """While it starts, the gateway sets messages aside and reports their turns as over."""
    return bool(getattr(runner, "_startup_restore_in_progress", False))


def is_home_notice(text: str) -> bool:
    """Hermes greets every new chat with this, and no device's chat should become its home."""
    words = {"platform": PLATFORM.title(), "sethome_cmd": "/sethome"}
    translated = has("t") and hermes.t("gateway.notify.no_home_channel", **words)
    return text == translated or text.startswith("📬 No home channel")
