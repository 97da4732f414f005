"""What each Hermes process has one of: its settings, gate and ledger, and its link to the bridge."""

import atexit
import logging
import re
import socket
import threading
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any, Protocol

from .bridge import Bridge
from .calls import PLATFORM, Json, Origin, RefusedError
from .dialects import dialect
from .dialects.grants import await_stored
from .dialects.names import hermes
from .dialects.routes import stored_chats
from .dialects.settings import approvals, hermes_version, profile_name
from .gate import Gate
from .ledger import Ledger
from .link import Link
from .place import resolve
from .sessions import Sessions

logger = logging.getLogger(__name__)

_PROTOCOL = 1
_STORED_WITHIN_SECONDS = 10


class Gateway(Protocol):
    """What only a process that runs the adapter can do."""

    gateway_runner: Any

    def greeting(self) -> Json:
        """Its part of the hello: `api`, `problems` and `tellsTurns`."""

    def serve_chat(self, request: Json) -> Future[None]: ...


class Runtime:
    def __init__(self, settings: Json) -> None:
        self.ledger = Ledger()
        self.sessions = Sessions(self.ledger)
        self.ledger.sessions = self.sessions.standing
        self.gateway: Gateway | None = None
        # Lasting answers that Hermes may not have stored yet: (session, classes, choice), and when.
        self._unstored: list[tuple[tuple[str, list[str], str], float]] = []
        self._boot = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._link: Link | None = None
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="shonin-grants")
        self._steering = ThreadPoolExecutor(16, thread_name_prefix="shonin-sessions")
        self._configure(settings)
        atexit.register(self.stop)

    def link(self) -> Link:
        """A process without the adapter links when it first has something to tell."""
        with self._lock:
            self._link = self._link or Link(self._bridge, self.ledger, self._hello, self._serve)
            return self._link

    @property
    def sends_sessions(self) -> bool:
        """Whether the person has agreed that prompts, replies and output go to the bridge."""
        return bool(self.settings.get("send_sessions"))

    def tells_of(self, origin: Origin) -> bool:
        return self.sends_sessions or origin.platform == PLATFORM

    def serve_as(self, gateway: Gateway, settings: Json) -> None:
        """A turn may have asked, and so linked as a plain process, before the adapter connected."""
        with self._lock:
            if self._link:
                self._link.stop()
            self.gateway = gateway
            self._configure(settings)
            self._bridge.starts_new = True
            try:
                self.sessions.restore([chat for chat in stored_chats(gateway) if self.tells_of(chat[0])])
            except Exception:
                logger.exception("shonin could not read the gateway's chats")
            self._link = Link(self._bridge, self.ledger, self._hello, self._serve)

    def stop(self) -> None:
        """The gate stays: a turn that is still winding down must not run a gated tool unasked."""
        for ask in self.ledger.waiting():
            ask.stopped = True
        self.ledger.sweep()
        deadline = time.monotonic() + 1
        while self.ledger.waiting() and time.monotonic() < deadline:
            time.sleep(0.02)
        if self._link:
            self._link.stop()

    def expect_grant(self, session: str, classes: list[str], choice: str) -> None:
        if choice in ("session", "always"):
            self._unstored[:] = [*self._unstored[-20:], ((session, classes, choice), time.monotonic())]

    def _configure(self, settings: Json) -> None:
        self.settings, self._bridge = settings, Bridge(settings)
        self.gate = Gate(settings.get("gate") or [], self._bridge.own_paths())

    def _hello(self) -> Json:
        home = Path(hermes.get_hermes_home()).resolve()
        manifest = Path(__file__).with_name("plugin.yaml").read_text(encoding="utf-8")
        # A bridge that does not know `processOf` must not take this process for the gateway.
        process: Json = {"instance": f"{home}#{self._boot}", "processOf": str(home), "api": None, "problems": []}
        role = {"instance": str(home), **self.gateway.greeting()} if self.gateway else process
        return role | {
            "type": "hello",
            "protocol": _PROTOCOL,
            "boot": self._boot,
            "host": socket.gethostname(),
            "profile": profile_name(),
            "plugin": "".join(re.findall(r"^version: (.+)$", manifest, re.MULTILINE)),
            "hermes": hermes_version(),
            "now": time.time(),
            "approvals": approvals(),
            "answerEverywhere": bool(self.settings.get("answer_everywhere")),
            "countsDevices": True,
        }

    def _serve(self, message: Json) -> None:
        request = message["request"]
        work: Future[Any]
        if "chat" in request and self.gateway:
            work = self.gateway.serve_chat(request)
        elif request["op"] == "reply":
            work = self._steering.submit(self.sessions.reply, request["id"], request["text"])
        elif request["op"] == "interrupt":
            work = self._steering.submit(self.sessions.stop, request["id"])
        elif request["op"] == "resolve":
            work = self._worker.submit(resolve, request["paths"])
        else:
            work = self._worker.submit(copy_context().run, self._grants, request)
        work.add_done_callback(lambda done: self._reply(message["id"], done))

    def _reply(self, request_id: int, done: Future[Any]) -> None:
        reply: Json = {"type": "reply", "id": request_id}
        try:
            reply["result"] = done.result()
        except RefusedError as refused:
            reply["error"] = {"code": refused.args[0], "message": "".join(refused.args[1:])}
        except Exception as error:
            logger.exception("shonin could not serve the bridge's request")
            reply["error"] = {"code": "gateway_error", "message": f"The gateway failed: {type(error).__name__}."}
        self.ledger.post(reply)

    def _grants(self, request: Json) -> list[Json]:
        while self._unstored:
            grant, given = self._unstored.pop()
            if time.monotonic() - given < _STORED_WITHIN_SECONDS:
                await_stored(*grant)
        if request["op"] == "revoke":
            dialect().revoke(request["class"], request["session"])
        return dialect().grants()
