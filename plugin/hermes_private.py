"""Every use of a name that Hermes does not offer to plugins. `missing()` says which are gone."""

import importlib
import inspect
import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from .origins import PLATFORM, Json, is_attended

SHARED_SESSION = "default"

_NEEDED = {
    "tools.approval": (
        "_lock _gateway_queues _gateway_notify_cbs _get_approval_timeout _get_approval_mode "
        "_permanent_approved _session_approved env_var_enabled"
    ),
    "tools.interrupt": "_lock _interrupted_threads",
}


@cache
def _module(name: str) -> Any:
    return importlib.import_module(name)


def _approval() -> Any:
    return _module("tools.approval")


@cache
def missing() -> list[str]:
    def has(module: str, name: str) -> bool:
        try:
            return hasattr(_module(module), name)
        except ImportError:
            return False

    return [f"{mod}.{name}" for mod, names in _NEEDED.items() for name in names.split() if not has(mod, name)]


def take_over() -> Callable[[], None]:
    """Closes the gaps that the hooks alone cannot, and returns the way to undo that."""
    approval = _approval()

    def env_var_enabled(original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        # The first cron job marks the whole process as unattended, and a subagent's thread has no platform.
        if name in ("HERMES_CRON_SESSION", "HERMES_GATEWAY_SESSION") and is_attended():
            return name == "HERMES_GATEWAY_SESSION"
        return original(name, *args, **kwargs)

    def not_from_our_chats(original: Any, session_key: str, *args: Any, **kwargs: Any) -> Any:
        # Text that was already on its way when an ask arose would otherwise answer it.
        return 0 if session_key.split(":")[2:3] == [PLATFORM] else original(session_key, *args, **kwargs)

    def clear_session(original: Any, session_key: str, *args: Any, **kwargs: Any) -> Any:
        # A reset answers "deny" for nobody. Left without a result, the entries read as torn down.
        with approval._lock:
            entries = approval._gateway_queues.pop(session_key, [])
        for entry in entries:
            entry.event.set()
        return original(session_key, *args, **kwargs)

    wrappers: dict[str, Callable[..., Any]] = {
        "env_var_enabled": env_var_enabled,
        "resolve_gateway_approval": not_from_our_chats,
        "enable_session_yolo": not_from_our_chats,
        "clear_session": clear_session,
    }
    originals = {name: getattr(approval, name) for name in wrappers if hasattr(approval, name)}
    for name, original in originals.items():
        setattr(approval, name, _wrapped(wrappers[name], original))
    with approval._lock:
        # Without a notifier a subagent's call is refused unasked. The hook does the notifying.
        approval._gateway_notify_cbs.setdefault(SHARED_SESSION, lambda _data: None)

    def undo() -> None:
        for name, original in originals.items():
            setattr(approval, name, original)
        approval.unregister_gateway_notify(SHARED_SESSION)

    return undo


def _wrapped(wrapper: Callable[..., Any], original: Any) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    call.__wrapped__ = original  # type: ignore[attr-defined]
    return call


def approvals() -> Json:
    return {"mode": _approval()._get_approval_mode(), "timeoutSeconds": _approval()._get_approval_timeout()}


def is_asking_off() -> bool:
    """Under /yolo or --yolo, Hermes runs a gated tool without asking."""
    approval = _approval()
    return bool(getattr(approval, "_YOLO_MODE_FROZEN", False) or approval.is_current_session_yolo_enabled())


def is_interrupted(threads: list[int]) -> bool:
    return not _module("tools.interrupt")._interrupted_threads.isdisjoint(threads)


def new_entry(session: str, command: str) -> Any:
    """The entry that the pre hook announces: its command is that very object. None unless that is certain."""
    approval = _approval()
    with approval._lock:
        queue = approval._gateway_queues.get(session, [])
        found = [entry for entry in queue if entry.data.get("command") is command and "shonin_id" not in entry.data]
    return found[0] if len(found) == 1 else None


def is_queued(session: str, entry: Any) -> bool:
    with _approval()._lock:
        return entry in _approval()._gateway_queues.get(session, [])


def settle(session: str, entry: Any, choice: str | None, reason: str | None, threads: list[int]) -> bool:
    """Settles this entry and no other. With no choice, Hermes treats it as unanswered.

    False if it is gone, or if one of `threads` was told to stop: Hermes would not notice that for up
    to a second, and would run the command.
    """
    approval = _approval()
    with _module("tools.interrupt")._lock:
        if choice and is_interrupted(threads):
            return False
        resolve = inspect.unwrap(approval.resolve_gateway_approval)
        request_id = entry.data.get("request_id")
        if choice and request_id and "request_id" in inspect.signature(resolve).parameters:
            return bool(resolve(session, choice, reason=reason, request_id=request_id))
        with approval._lock:
            queue = approval._gateway_queues.get(session, [])
            if entry not in queue:
                return False
            queue.remove(entry)
            entry.result, entry.reason = choice, reason
        entry.event.set()
        return True


def grants() -> list[Json]:
    approval = _approval()
    with approval._lock:
        permanent = {*approval._permanent_approved}
        sessions = {key: {*classes} for key, classes in approval._session_approved.items()}
        # Hermes keeps a finished run's grants, which can never be used again.
        live = [key for key in sessions if not key.startswith("run_") or key in approval._gateway_notify_cbs]
    permanent.update(_allowlist())
    lasting: list[Json] = [{"class": name, "session": None} for name in sorted(map(str, permanent))]
    return lasting + [{"class": name, "session": key} for key in live for name in sorted(sessions[key] - permanent)]


def await_stored(session: str, classes: list[str], choice: str) -> None:
    """Hermes stores a grant only after the post hook. A revocation before that would be undone."""
    deadline = time.monotonic() + 3
    while time.monotonic() < deadline:
        stored = _allowlist() if choice == "always" else _approval()._session_approved.get(session, ())
        if all(name in stored for name in classes):
            return
        time.sleep(0.02)


def revoke(name: str, session: str | None) -> None:
    approval = _approval()
    if session is None and name in map(str, saved := _allowlist()):
        # Hermes's own save would drop the comments in config.yaml.
        path = _module("hermes_cli.config").get_config_path()
        kept = [other for other in saved if str(other) != name]
        _module("utils").atomic_roundtrip_yaml_update(path, "command_allowlist", kept)
    with approval._lock:
        if session is None:
            approval._permanent_approved.discard(name)
        for key, classes in approval._session_approved.items():
            if session in (None, key):
                classes.discard(name)


def _allowlist() -> list[Any]:
    return list(_module("hermes_cli.config").load_config().get("command_allowlist") or [])


def api_server(adapter: Any) -> Json | None:
    """The API server's address and key, from the gateway's own configuration."""
    config = _module("gateway.config")
    loaded = getattr(adapter.gateway_runner, "config", None) or config.load_gateway_config()
    api = loaded.platforms.get(config.Platform.API_SERVER)
    key = api and api.enabled and api.extra.get("key", os.getenv("API_SERVER_KEY"))
    if not key:
        return None
    host = api.extra.get("host", os.getenv("API_SERVER_HOST", "127.0.0.1"))
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    port = api.extra.get("port", os.getenv("API_SERVER_PORT", "8642"))
    return {"url": f"http://{f'[{host}]' if ':' in host else host}:{port}", "key": key, "local": True}


def is_starting(adapter: Any) -> bool:
    """While it starts, the gateway sets messages aside and reports their turns as over."""
    return bool(getattr(adapter.gateway_runner, "_startup_restore_in_progress", False))


def folder_of(tool: str, task_id: str) -> str | None:
    try:
        # A shell remembers its `cd` for the session.
        session = _approval().get_current_session_key(default="") or task_id
        remembered = tool == "terminal" and _module("tools.terminal_tool").get_session_cwd(session)
        return str(remembered or _module("tools.file_tools")._resolve_base_dir(task_id or SHARED_SESSION))
    except (ImportError, AttributeError):
        return None


def resolve_path(path: str, task_id: str) -> str:
    return str(_module("tools.file_tools")._resolve_path_for_task(path, task_id or SHARED_SESSION))


def apply_edit(arguments: Json, files: Any) -> None:
    """Runs Hermes's own fuzzy `patch` against `files`, so that the diff is the one that it would make."""
    if arguments.get("mode", "replace") == "patch":
        parser = _module("tools.patch_parser")
        operations, error = parser.parse_v4a_patch(arguments["patch"])
        if not error:
            parser.apply_v4a_operations(operations, files)
        return
    path = arguments["path"]
    edit = arguments["old_string"], arguments["new_string"], arguments.get("replace_all") in (True, "true")
    text, count, *_ = _module("tools.fuzzy_match").fuzzy_find_and_replace(files.read_file_raw(path).content, *edit)
    if count:
        files.write_file(path, text)
