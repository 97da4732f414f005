"""What runs once for each gateway process: the hooks' watch, the link, and the bridge's requests."""

import asyncio
import logging
import re
import socket
import time
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import hermes_private, hooks
from .bridge import Bridge
from .gate import Gate
from .ledger import Ledger
from .link import Link
from .origins import Json

logger = logging.getLogger(__name__)

_PROTOCOL = 1
_BOOT = uuid.uuid4().hex
# Each waiting run holds a thread of the loop's pool, which chat turns and name lookups need too.
_POOL_THREADS = 64

# It outlives a reconnect of the adapter, and so do the asks in it.
ledger = Ledger()


class RefusedError(Exception):
    """Its argument is one of the bridge's error codes."""


class Service:
    def __init__(self, adapter: Any, settings: Json, chat: Callable[[Json], Awaitable[None]]) -> None:
        self._adapter, self._settings, self._chat = adapter, settings, chat
        self._loop = asyncio.get_running_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_POOL_THREADS, thread_name_prefix="asyncio"))
        self._problems: list[str] = []
        self._undo: Callable[[], None] = lambda: None
        if missing := hermes_private.missing():
            self._problems.append(f"This Hermes lacks {', '.join(missing)}, so asks are left to its own prompt.")
            logger.warning("shonin: %s", self._problems[0])
        else:
            self._undo = hermes_private.take_over()
        bridge = Bridge(settings)
        self._watch = hooks.watch = hooks.Watch(ledger, Gate(settings.get("gate") or [], bridge.own_paths()))
        self._link = Link(bridge, ledger, self._hello, self._serve)
        self._link.start()

    def stop(self) -> None:
        # The gate stays: a turn that is still winding down must not run a gated tool unasked.
        for ask in ledger.waiting():
            ask.stopped = True
        ledger.sweep()
        deadline = time.monotonic() + 1
        while ledger.waiting() and time.monotonic() < deadline:
            time.sleep(0.02)
        self._link.stop()
        self._undo()

    def _hello(self) -> Json:
        import hermes_cli
        from hermes_constants import get_hermes_home

        home = Path(get_hermes_home()).resolve()
        manifest = Path(__file__).with_name("plugin.yaml").read_text(encoding="utf-8")
        api = hermes_private.api_server(self._adapter)
        if api and (url := self._settings.get("api_url")):
            api |= {"url": url, "local": False}
        return {
            "type": "hello",
            "protocol": _PROTOCOL,
            "instance": str(home),
            "boot": _BOOT,
            "host": socket.gethostname(),
            "profile": home.name if home.parent.name == "profiles" else "default",
            "plugin": "".join(re.findall(r"^version: (.+)$", manifest, re.MULTILINE)),
            "hermes": str(getattr(hermes_cli, "__version__", "unknown")),
            "now": time.time(),
            "api": api,
            "approvals": None if self._problems else hermes_private.approvals(),
            "answerEverywhere": bool(self._settings.get("answer_everywhere")),
            "problems": self._problems,
        }

    def _serve(self, message: Json) -> None:
        asyncio.run_coroutine_threadsafe(self._reply(message["id"], message["request"]), self._loop)

    async def _reply(self, request_id: int, request: Json) -> None:
        reply: Json = {"type": "reply", "id": request_id}
        try:
            work = self._chat(request) if "chat" in request else asyncio.to_thread(self._grants, request)
            reply["result"] = await work
        except RefusedError as refused:
            reply["error"] = {"code": refused.args[0], "message": ""}
        except Exception as error:
            logger.exception("shonin could not serve the bridge's request")
            reply["error"] = {"code": "gateway_error", "message": f"The gateway failed: {type(error).__name__}."}
        ledger.post(reply)

    def _grants(self, request: Json) -> list[Json]:
        while self._watch.unstored:
            grant, given = self._watch.unstored.pop()
            if time.monotonic() - given < 10:
                hermes_private.await_stored(*grant)
        if request["op"] == "revoke":
            hermes_private.revoke(request["class"], request["session"])
        return hermes_private.grants()
