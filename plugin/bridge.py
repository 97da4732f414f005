"""Finds the bridge, and starts a local one when none runs."""

import fcntl
import glob
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from .calls import Json

# A service's PATH is bare, so the usual homes of Node and of npm's global programs are searched too.
_USUAL_FOLDERS = (
    "/usr/local/bin /usr/bin /opt/homebrew/bin ~/.local/bin ~/.npm-global/bin ~/.volta/bin "
    "~/.nvm/versions/node/*/bin ~/.local/share/fnm/node-versions/*/installation/bin ~/.hermes/node/bin"
)
# The gateway's environment holds its providers' keys, which the bridge has no use for.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH|SHONIN_LOG_LEVEL|NODE_EXTRA_CA_CERTS|"
    r"(?i:https?_proxy|no_proxy)"
)
_RETRY_SECONDS = 5.0
_STARTING_SECONDS = 15.0
# A bridge of ours that exits at once may have lost the lock to one that is about to serve.
_RIVAL_SECONDS = 1.5


class UnavailableError(Exception):
    """Its message tells the person what to do. With none, there is only something to wait for."""


class Bridge:
    def __init__(self, settings: Json) -> None:
        self._settings = settings
        self.home = Path(settings.get("home") or os.getenv("SHONIN_HOME") or "~/.shonin").expanduser()
        self._token_file = Path(settings.get("token_file") or self.home / "source.token").expanduser()
        self._child: subprocess.Popen[bytes] | None = None
        self._next_start = 0.0
        self._expected_until = 0.0
        # Whether to start a bridge that has never run, and so has no device.
        self.starts_new = False

    def is_starting(self) -> bool:
        return time.monotonic() < self._expected_until

    def has_answered(self) -> None:
        self._expected_until = 0.0

    def own_paths(self) -> list[str]:
        return [
            str(self.home),
            str(self._token_file),
            str(Path(__file__).parent),
            *self._settings.get("command", [])[1:],
        ]

    def locate(self) -> tuple[str, str]:
        """The bridge's address and our token."""
        url = self._settings.get("url") or self._local_url()
        try:
            return url, self._token_file.read_text(encoding="utf-8-sig").strip()
        except OSError as error:
            raise UnavailableError(f"cannot read its token, {self._token_file}: {error.strerror}") from error

    def _local_url(self) -> str:
        try:
            # Anybody may take a dead bridge's port and process id, so the token goes out only while the lock is held.
            if self._is_locked():
                return str(json.loads((self.home / "bridge.json").read_text())["url"])
        except (OSError, ValueError, KeyError):
            pass
        self.start()
        raise UnavailableError

    def _is_locked(self) -> bool:
        with (self.home / "bridge.lock").open("rb") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
        return False

    def start(self) -> None:
        """Harmless if a bridge does run: the new one finds the lock held, and exits."""
        if self._settings.get("url") or (self._child and self._child.poll() is None):
            return
        if self._child and self._child.returncode > 0:
            self._child, self._next_start = None, time.monotonic() + _RETRY_SECONDS
            self._expected_until = time.monotonic() + _RIVAL_SECONDS
            raise UnavailableError(f"the bridge did not start. See {self.home / 'bridge.log'}, or run `shonin serve`")
        if time.monotonic() < self._next_start or not (self.starts_new or (self.home / "shonin.db").exists()):
            return
        environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        self._child = subprocess.Popen(
            [*self._command(), "serve", "--managed"],
            env={**environment, "SHONIN_HOME": str(self.home)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._expected_until = time.monotonic() + _STARTING_SECONDS

    def _command(self) -> list[str]:
        recorded: list[str] = self._settings.get("command") or []
        folders = [found for usual in _USUAL_FOLDERS.split() for found in sorted(glob.glob(os.path.expanduser(usual)))]
        search = os.pathsep.join([os.getenv("PATH", ""), *folders])
        cli = recorded[1] if recorded and os.path.exists(recorded[1]) else shutil.which("shonin", path=search)
        # The Node that is installed beside shonin is the likeliest to be new enough.
        beside = os.pathsep.join([os.path.dirname(cli or ""), search])
        node = recorded[0] if recorded and os.path.exists(recorded[0]) else shutil.which("node", path=beside)
        if not cli or not node:
            lost = "Node" if cli else "the shonin program"
            raise UnavailableError(f"cannot find {lost}. Install it, run `shonin setup`, then restart the gateway")
        return [node, cli]
