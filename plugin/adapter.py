"""The platform adapter: chat turns from paired devices in, replies and prompts out."""

import asyncio
import time
import uuid
from concurrent.futures import Future
from functools import partial
from typing import Any, ClassVar

from . import hooks, turns
from .calls import PLATFORM, Json, Origin, RefusedError, running_call
from .dialects import gateway, problems
from .dialects.names import hermes
from .prompts import current_ask
from .questions import Clarification, Confirmation

_STARTING_SECONDS = 15
_APPROVING_COMMANDS = ("approve", "approvals", "deny", "yolo", "always")
_CANNOT_ANSWER = (
    "Hermes is waiting for an approval that Shōnin cannot show or answer. Stop this turn, then run `shonin doctor`."
)


class ShoninAdapter(hermes.BasePlatformAdapter):  # type: ignore[misc,name-defined]
    # Profiles that share a gateway may each get an adapter. The first to connect serves them all.
    _owner: ClassVar["ShoninAdapter | None"] = None

    def __init__(self, config: Any) -> None:
        super().__init__(config, hermes.Platform(PLATFORM))
        self._chat_names: dict[str, str] = {}
        # Chats whose turn waits for an approval that has no card. Text there could still answer it.
        self._stuck: set[str] = set()
        runtime = hooks.runtime()
        assert runtime, "Hermes builds no adapter for a platform that is switched off"
        self._runtime, self._ledger = runtime, runtime.ledger

    @property
    def authorization_is_upstream(self) -> bool:
        """The bridge lets only paired devices speak."""
        return True

    @classmethod
    def supports_exec_approval_buttons(cls) -> bool:
        return True

    async def connect(self, **_: Any) -> bool:
        if not ShoninAdapter._owner:
            ShoninAdapter._owner, self.loop = self, asyncio.get_running_loop()
            self._problems = [*problems(), *gateway.follow_requests(self.gateway_runner)]
            self._sees_turns = turns.watch()
            self._runtime.serve_as(self, self.config.extra or {})
        self._mark_connected()
        return True

    async def disconnect(self) -> None:
        self._mark_disconnected()
        if ShoninAdapter._owner is self:
            ShoninAdapter._owner = None
            await asyncio.to_thread(self._runtime.stop)

    def greeting(self) -> Json:
        api = gateway.api_server(self.gateway_runner)
        if api and (url := self._runtime.settings.get("api_url")):
            api |= {"url": url, "local": False}
        return {"api": api, "problems": self._problems, "tellsTurns": self._sees_turns and self._runtime.sends_sessions}

    def serve_chat(self, request: Json) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(self._serve_chat(request), self.loop)

    async def get_chat_info(self, chat_id: str) -> Json:
        return {"name": self._chat_names.get(chat_id, chat_id), "type": "dm"}

    async def send(self, chat_id: str, content: str, *_: Any, **__: Any) -> Any:
        if not gateway.is_home_notice(content):
            self._tell(chat_id, "reply", content)
        return _sent()

    async def on_processing_complete(self, event: Any, outcome: Any) -> None:
        self._stuck.discard(event.source.chat_id)
        if not gateway.is_starting(self.gateway_runner):
            self._tell(event.source.chat_id, "turn_failed" if outcome.value == "failure" else "turn_ended")

    async def send_exec_approval(self, chat_id: str, *_: Any, **__: Any) -> Any:
        """The hook has reported the call itself. Without its report, Hermes's own prompt would ask for "/approve"."""
        if ask := current_ask.get():
            self._ledger.arrived(ask, "send_exec_approval")
        else:
            self._stuck.add(chat_id)
            self._tell(chat_id, "reply", _CANNOT_ANSWER)
        return _sent()

    async def send_clarify(self, question: str, choices: list[Any] | None, clarify_id: str, **_: Any) -> Any:
        if not (call := running_call()) or call.tool != "clarify":
            return hermes.SendResult(success=False, error="shonin could not tell which call this is")
        self._ledger.open(Clarification(clarify_id, question, [str(choice) for choice in choices or []], call))
        return _sent()

    async def send_slash_confirm(self, chat_id: str, message: str, session_key: str, confirm_id: str, **_: Any) -> Any:
        origin = Origin("chat", PLATFORM, session_key, chat=chat_id, name=self._chat_names.get(chat_id, ""))
        self._ledger.open(Confirmation(origin, confirm_id, message, partial(self.send, chat_id)))
        return _sent()

    async def _serve_chat(self, request: Json) -> None:
        patience = time.monotonic() + _STARTING_SECONDS
        while request["op"] == "send" and gateway.is_starting(self.gateway_runner) and time.monotonic() < patience:
            await asyncio.sleep(0.05)
        chat = request["chat"]
        name = self._chat_names[chat] = str(request.get("chatName") or self._chat_names.get(chat, chat))
        source = self.build_source(chat_id=chat, chat_name=name, user_id="owner", user_name="owner")
        event = hermes.MessageEvent(text=request.get("text", "/stop"), source=source, message_id=uuid.uuid4().hex)
        command = hermes.MessageEvent(text=event.text.strip()).get_command()
        # Where Hermes knows this flag, it takes plain text for no answer of any kind.
        event.allow_gateway_control = bool(command)
        waiting = [ask for ask in self._ledger.waiting() if (ask.origin.platform, ask.origin.chat) == (PLATFORM, chat)]
        if request["op"] == "stop":
            # From this moment on, before Hermes has heard of the stop, no allow is taken.
            for ask in waiting:
                ask.stopping = True
        elif waiting or chat in self._stuck:
            raise RefusedError("ask_waiting")
        elif command in _APPROVING_COMMANDS:
            raise RefusedError("command_refused")
        try:
            await self.handle_message(event)
        finally:
            for ask in waiting:
                ask.stopped = True
        if request["op"] == "stop":
            self._stuck.discard(chat)
            self._tell(chat, "turn_ended")

    def _tell(self, chat: str, kind: str, text: str = "") -> None:
        origin = Origin("chat", PLATFORM, chat=chat).report()
        self._ledger.tell({"type": "activity", "origin": origin, "kind": kind, "text": text})


def _sent() -> Any:
    return hermes.SendResult(success=True, message_id=uuid.uuid4().hex)
