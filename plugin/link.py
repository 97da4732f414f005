"""The WebSocket to the bridge, on threads of its own, so that a busy gateway cannot starve it."""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from .bridge import Bridge, UnavailableError
from .calls import Json
from .ledger import Ledger

logger = logging.getLogger(__name__)
# At debug level the library logs every frame, and frames hold raw secrets.
_wire_logger = logging.getLogger("shonin.wire")
_wire_logger.setLevel(logging.CRITICAL)

# Each is a little inside the bridge's own limit.
_FRAME_BYTES = 15 * 1024 * 1024
_NESTING = 150
_VALUES = 200_000
_TICK_SECONDS = 0.1
_REDIAL_SECONDS = 2.0
_FIRST_DIAL_SECONDS = 2.0


class Link:
    def __init__(
        self, bridge: Bridge, ledger: Ledger, hello: Callable[[], Json], serve: Callable[[Json], None]
    ) -> None:
        self._bridge, self._ledger, self._hello, self._serve = bridge, ledger, hello, serve
        self._stopping = threading.Event()
        self._outbox: SimpleQueue[Json | None] = SimpleQueue()
        # How many devices are paired. None while there is no link.
        self.devices: int | None = None
        self._dialling_until = time.monotonic() + _FIRST_DIAL_SECONDS
        self._dialler = _start("shonin-link", self._dial_forever)
        _start("shonin-sweep", self._sweep_forever)

    def reaches_device(self) -> bool:
        """It waits only for a first dial that is under way, or for a bridge that is starting."""
        while self.devices is None and (self._bridge.is_starting() or time.monotonic() < self._dialling_until):
            time.sleep(0.01)
        return bool(self.devices)

    def stop(self) -> None:
        """Gives what is already in the outbox a moment to leave."""
        self._stopping.set()
        self._outbox.put(None)
        self._dialler.join(2)

    def _sweep_forever(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            try:
                self._ledger.sweep()
            except Exception:
                logger.exception("shonin could not check on its asks")

    def _dial_forever(self) -> None:
        complaint, pause = "", 0.0
        while not self._stopping.wait(pause):
            problem = ""
            try:
                self._talk(*self._bridge.locate())
                complaint = ""
            except (UnavailableError, OSError, WebSocketException) as error:
                problem = str(error)
            except Exception as error:
                problem = repr(error)
            self._dialling_until = 0.0
            pause = min(max(pause, _TICK_SECONDS) * 1.5, _REDIAL_SECONDS) if problem else _TICK_SECONDS
            if problem and problem != complaint:
                logger.warning("shonin is not linked: %s", problem)
                complaint = problem

    def _talk(self, url: str, token: str) -> None:
        socket = connect(
            f"{url.rstrip('/').replace('http', 'ws', 1)}/v1/link",
            additional_headers={"Authorization": f"Bearer {token}"},
            proxy=None,
            compression=None,
            max_size=_FRAME_BYTES,
            ping_interval=10,
            ping_timeout=10,
            close_timeout=1,
            logger=_wire_logger,
        )
        with socket:
            outbox: SimpleQueue[Json | None] = SimpleQueue()
            outbox.put(self._hello())
            self._outbox = outbox
            self._ledger.link(outbox)
            _start("shonin-write", lambda: self._write(socket, outbox))
            try:
                while not self._stopping.is_set():
                    self._take(json.loads(socket.recv()))
            except ConnectionClosed as closed:
                if closed.rcvd and closed.rcvd.reason:
                    raise UnavailableError(closed.rcvd.reason) from None
            finally:
                self.devices = None
                self._ledger.link(None)
                outbox.put(None)

    def _take(self, message: Json) -> None:
        if message["type"] == "decide":
            self._ledger.decide(message)
        elif message["type"] == "ack":
            self._ledger.acknowledge(message["key"])
        elif message["type"] == "devices":
            self.devices = message["paired"]
            self._bridge.has_answered()
        elif message["type"] == "request":
            self._serve(message)

    def _write(self, socket: ClientConnection, outbox: SimpleQueue[Json | None]) -> None:
        with socket:
            try:
                while message := outbox.get():
                    if text := _encode(message):
                        socket.send(text)
            except ConnectionClosed:
                pass


def _start(name: str, work: Callable[[], None]) -> threading.Thread:
    """Where profiles share a gateway, the context says whose settings and grants Hermes is to read."""
    thread = threading.Thread(target=copy_context().run, args=(work,), name=name, daemon=True)
    thread.start()
    return thread


def _encode(message: Json) -> str | None:
    """A call that cannot travel whole still arrives, marked so that it can only be denied."""
    call = message.get("subject", {}).get("call")
    lesser = (
        [] if not call else [call | {"files": []}, call | {"files": [], "arguments": {}, "incomplete": "too_large"}]
    )
    for attempt in (message, *(message | {"subject": message["subject"] | {"call": each}} for each in lesser)):
        try:
            exact = _exact(attempt, _NESTING, iter(range(_VALUES)))
            if len(text := json.dumps(exact, allow_nan=False)) <= _FRAME_BYTES:
                return text
        except (ValueError, TypeError):
            continue
    return None


def _exact(value: Any, depth: int, budget: Iterator[int]) -> Any:
    """JavaScript would round a long integer, and two different calls would look the same."""
    if depth == 0 or next(budget, None) is None:
        raise ValueError("past the bridge's limits")
    if isinstance(value, dict):
        return {name: _exact(item, depth - 1, budget) for name, item in value.items()}
    if isinstance(value, list):
        return [_exact(item, depth - 1, budget) for item in value]
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value
