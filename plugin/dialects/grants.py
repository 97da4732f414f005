"""Hermes's standing grants: `session` ones in its memory, and `always` ones in its config.yaml too."""

import time
from typing import Any

from ..calls import Json
from .names import find, has, hermes

_STORING_SECONDS = 3


class Grants:
    def grants(self) -> list[Json]:
        permanent = {*_permanent(), *_allowlist()}
        sessions = {key: {*classes} for key, classes in {**find("_session_approved")}.items()}
        # Hermes keeps a finished run's grants, which can never be used again.
        live = [key for key in sessions if not key.startswith("run_") or key in find("_gateway_notify_cbs")]
        lasting: list[Json] = [{"class": name, "session": None} for name in sorted(map(str, permanent))]
        return lasting + [{"class": name, "session": key} for key in live for name in sorted(sessions[key] - permanent)]

    def revoke(self, name: str, session: str | None) -> None:
        if session is None:
            if name in map(str, saved := _allowlist()):
                _save([other for other in saved if str(other) != name])
            _permanent().discard(name)
        for key, classes in {**find("_session_approved")}.items():
            if session in (None, key):
                classes.discard(name)


def store(session: str, classes: list[str], choice: str) -> None:
    """Makes the grant that Hermes would have made, had the answer come through its own prompt."""
    for name in classes:
        if choice == "session":
            hermes.approve_session(session, name)
        elif choice == "always":
            hermes.approve_permanent(name)
            _save([*(other for other in _allowlist() if other != name), name])


def await_stored(session: str, classes: list[str], choice: str) -> None:
    """Hermes stores a grant only after the post hook. A revocation before that would be undone."""
    deadline = time.monotonic() + _STORING_SECONDS
    while time.monotonic() < deadline:
        stored = _allowlist() if choice == "always" else find("_session_approved").get(session, ())
        if all(name in stored for name in classes):
            return
        time.sleep(0.02)


def _permanent() -> Any:
    """Where profiles that share a gateway have a set each, this is the current one's."""
    return find("_permanent_set")() if has("_permanent_set") else find("_permanent_approved")


def _allowlist() -> list[Any]:
    return list(hermes.load_config().get("command_allowlist") or [])


def _save(allowlist: list[Any]) -> None:
    # Hermes's own save would drop the comments in config.yaml.
    hermes.atomic_roundtrip_yaml_update(hermes.get_config_path(), "command_allowlist", allowlist)
