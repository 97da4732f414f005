"""Answers that reach Hermes's queue from elsewhere than a device. These guards need only its public names."""

from functools import partial
from typing import Any

from .approvals import Approval
from .calls import PLATFORM
from .dialects.buttons import Buttons
from .dialects.names import wrap
from .runtime import Runtime


def install(runtime: Runtime) -> None:
    wrap("resolve_gateway_approval", _resolve)
    wrap("enable_session_yolo", _not_from_our_chats)
    wrap("clear_session", partial(_reset, runtime))


def _resolve(original: Any, session_key: str, choice: str, *args: Any, **kwargs: Any) -> Any:
    if isinstance(session_key, Buttons) and not kwargs.get("request_id"):
        return int(session_key.settle(choice, kwargs.get("reason")))
    return _not_from_our_chats(original, session_key, choice, *args, **kwargs)


def _not_from_our_chats(original: Any, session_key: str, *args: Any, **kwargs: Any) -> Any:
    """Text that was already on its way when an ask arose would otherwise answer it."""
    return 0 if str(session_key).split(":")[2:3] == [PLATFORM] else original(session_key, *args, **kwargs)


def _reset(runtime: Runtime, original: Any, session_key: str, *args: Any, **kwargs: Any) -> Any:
    """A reset answers "deny" for nobody, so the session's asks are withdrawn first."""
    with runtime.ledger.lock:
        for ask in runtime.ledger.waiting():
            if isinstance(ask, Approval) and ask.prompt.session == session_key and not ask.decision:
                ask.withdraw()
    return original(session_key, *args, **kwargs)
