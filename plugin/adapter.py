"""The platform adapter: chat turns from paired devices in, replies and prompts out."""

import asyncio
import time
import uuid
from functools import partial
from typing import Any, ClassVar

from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult

from . import hermes_private
from .hooks import current_ask
from .origins import PLATFORM, Json, chat_origin, current_call
from .questions import Clarification, Confirmation
from .service import RefusedError, Service, ledger

_STARTING_SECONDS = 15
_APPROVING_COMMANDS = ("approve", "deny", "yolo", "always")


class ShoninAdapter(BasePlatformAdapter):  # type: ignore[misc]
    # Profiles that share a gateway each get an adapter. The first to connect serves them all.
    _service: ClassVar[Service | None] = None
    _owner: ClassVar["ShoninAdapter | None"] = None

    def __init__(self, config: Any) -> None:
        super().__init__(config, Platform(PLATFORM))
        self._chat_names: dict[str, str] = {}

    @property
    def authorization_is_upstream(self) -> bool:
        """The bridge lets only paired devices speak."""
        return True

    @classmethod
    def supports_exec_approval_buttons(cls) -> bool:
        return True

    async def connect(self, **_: Any) -> bool:
        if not ShoninAdapter._service:
            ShoninAdapter._service = Service(self, self.config.extra or {}, self._serve_chat)
            ShoninAdapter._owner = self
        self._mark_connected()
        return True

    async def disconnect(self) -> None:
        self._mark_disconnected()
        if ShoninAdapter._owner is self and (service := ShoninAdapter._service):
            ShoninAdapter._service = ShoninAdapter._owner = None
            await asyncio.to_thread(service.stop)

    async def get_chat_info(self, chat_id: str) -> Json:
        return {"name": self._chat_names.get(chat_id, chat_id), "type": "dm"}

    async def send(self, chat_id: str, content: str, *_: Any, **__: Any) -> Any:
        # Hermes greets every new chat with this, and no device chat should become its home.
        if not content.startswith("📬 No home channel"):
            self._tell(chat_id, "reply", content)
        return _sent()

    async def on_processing_complete(self, event: Any, outcome: Any) -> None:
        if not hermes_private.is_starting(self):
            self._tell(event.source.chat_id, "turn_failed" if outcome.value == "failure" else "turn_ended")

    async def send_exec_approval(self, *_: Any, **__: Any) -> Any:
        """The hook has reported the call itself. Without its report, Hermes's own prompt takes over."""
        if not (ask := current_ask.get()):
            return SendResult(success=False, error="shonin could not tell which call this is")
        ledger.arrived(ask, "send_exec_approval")
        return _sent()

    async def send_clarify(self, question: str, choices: list[Any] | None, clarify_id: str, **_: Any) -> Any:
        if not (call := current_call.get()) or call.tool != "clarify":
            return SendResult(success=False, error="shonin could not tell which call this is")
        ledger.open(Clarification(clarify_id, question, [str(choice) for choice in choices or []], call))
        return _sent()

    async def send_slash_confirm(self, chat_id: str, message: str, session_key: str, confirm_id: str, **_: Any) -> Any:
        origin = chat_origin(chat_id, session_key) | {"chatName": self._chat_names.get(chat_id, "")}
        ledger.open(Confirmation(origin, confirm_id, message, partial(self.send, chat_id)))
        return _sent()

    async def _serve_chat(self, request: Json) -> None:
        patience = time.monotonic() + _STARTING_SECONDS
        while request["op"] == "send" and hermes_private.is_starting(self) and time.monotonic() < patience:
            await asyncio.sleep(0.05)
        chat = request["chat"]
        name = self._chat_names[chat] = str(request.get("chatName") or self._chat_names.get(chat, chat))
        source = self.build_source(chat_id=chat, chat_name=name, user_id="owner", user_name="owner")
        event = MessageEvent(text=request.get("text", "/stop"), source=source, message_id=uuid.uuid4().hex)
        waiting = [ask for ask in ledger.waiting() if (ask.origin["platform"], ask.origin["chat"]) == (PLATFORM, chat)]
        if request["op"] == "stop":
            # From this moment on, before Hermes has heard of the stop, no allow is taken.
            for ask in waiting:
                ask.stopping = True
        elif waiting:
            raise RefusedError("ask_waiting")
        elif MessageEvent(text=event.text.strip()).get_command() in _APPROVING_COMMANDS:
            raise RefusedError("command_refused")
        try:
            await self.handle_message(event)
        finally:
            for ask in waiting:
                ask.stopped = True
        if request["op"] == "stop":
            self._tell(chat, "turn_ended")

    def _tell(self, chat: str, kind: str, text: str = "") -> None:
        ledger.post({"type": "activity", "origin": chat_origin(chat), "kind": kind, "text": text})


def _sent() -> Any:
    return SendResult(success=True, message_id=uuid.uuid4().hex)
