"""The approval buttons of Hermes's other chat platforms. They name a session and no ask, so one that is left over
from an ask that a device answered would approve the next."""

import asyncio
import itertools
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .names import around, shared_variable

Settle = Callable[[str | None, str | None], bool]


class Buttons(str):
    """One ask's buttons. It stands in for the session key, which an adapter keeps and hands back at a press."""

    settle: Settle
    # Takes the buttons away, and leaves this text in their place. Set once they have been sent.
    retire: Callable[[str], object] | None = None


# For the prompt that this thread is about to send.
current_buttons: ContextVar[Buttons | None] = shared_variable("shonin_buttons")


def bind(adapter: Any) -> bool:
    """Ties the buttons that this adapter sends to their own asks. Returns whether none can then meet another ask."""
    supports = getattr(adapter, "supports_exec_approval_buttons", lambda: hasattr(adapter, "send_exec_approval"))
    if not supports():
        return True
    if "send_exec_approval" not in vars(adapter):
        adapter.send_exec_approval = around(adapter.send_exec_approval, _sender(adapter))
    # Another platform may send the key through its servers, and get a plain copy back.
    if adapter.platform.value != "telegram" or not isinstance(getattr(adapter, "_approval_state", None), dict):
        return False
    if not hasattr(adapter, "_approval_counter"):
        # Hermes would count from 1 at each start, and a button from before a restart would match a new ask.
        adapter._approval_counter = itertools.count(time.time_ns() // 1000)
    return True


def _sender(adapter: Any) -> Callable[..., Any]:
    async def send(original: Any, *args: Any, **prompt: Any) -> Any:
        if not (buttons := current_buttons.get()) or buttons != prompt.get("session_key"):
            return await original(*args, **prompt)
        sent = await original(*args, **prompt | {"session_key": buttons})
        loop, chat = asyncio.get_running_loop(), prompt.get("chat_id")

        async def retire(text: str) -> None:
            # Hermes then tells whoever still presses one that it has been answered.
            waiting = getattr(adapter, "_approval_state", {})
            for number in [number for number, key in waiting.items() if key is buttons]:
                del waiting[number]
                adapter.resume_typing_for_chat(chat)
                # Hermes drops an edit that is not final if the chat has just had a message.
                await adapter.edit_message(chat, sent.message_id, text, finalize=True)

        buttons.retire = lambda text: asyncio.run_coroutine_threadsafe(retire(text), loop)
        return sent

    return send
