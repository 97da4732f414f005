"""What a write or a patch would do to the files on this host, without doing it."""

from pathlib import Path
from types import SimpleNamespace

from .calls import Call, Json
from .dialects.paths import apply_edit, resolve_path
from .place import runs_here

_MAX_BYTES = 2 * 1024 * 1024
_BOM = "\ufeff"


class DryRun:
    """Stands in for Hermes's file operations: it reads the disk, and writes only to memory."""

    def __init__(self, task_id: str) -> None:
        self._task_id = task_id
        self._resolved: dict[str, str] = {}
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}

    def changes(self) -> list[Json]:
        return [{"path": path, "before": self._before[path], "after": text} for path, text in self._after.items()]

    def is_stale(self) -> bool:
        """Whether a file has changed since, or a name now leads to another file."""
        moved = any(resolve_path(name, self._task_id) != to for name, to in self._resolved.items())
        return moved or any(_read(path) != text for path, text in self._before.items())

    def read_file_raw(self, name: str) -> SimpleNamespace:
        text = self._current(name)
        return SimpleNamespace(content=(text or "").removeprefix(_BOM), error="missing" if text is None else None)

    def write_file(self, name: str, text: str) -> SimpleNamespace:
        old = self._current(name) or ""
        # Hermes keeps a file's line endings and its byte order mark.
        if "\r\n" in old[:4096]:
            text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\r\n")
        if old.startswith(_BOM) and not text.startswith(_BOM):
            text = _BOM + text
        return self._put(name, text)

    def delete_file(self, name: str) -> SimpleNamespace:
        return self._put(name, None)

    def move_file(self, name: str, to: str) -> SimpleNamespace:
        self._put(to, self._current(name))
        return self._put(name, None)

    def _path(self, name: str) -> str:
        path = self._resolved.setdefault(name, resolve_path(name, self._task_id))
        if path not in self._before:
            self._before[path] = _read(path)
        return path

    def _current(self, name: str) -> str | None:
        path = self._path(name)
        return self._after.get(path, self._before[path])

    def _put(self, name: str, text: str | None) -> SimpleNamespace:
        self._after[self._path(name)] = text
        return SimpleNamespace(error=None)


def dry_run(call: Call) -> DryRun | None:
    """None for other tools, and for files in a container or on another host."""
    if call.tool not in ("write_file", "patch") or not runs_here():
        return None
    files = DryRun(call.task_id)
    try:
        if call.tool == "patch":
            apply_edit(call.arguments, files)
        else:
            files.write_file(call.arguments["path"], call.arguments["content"])
    except Exception:
        # The arguments are malformed, or Hermes has changed. The card still shows them whole.
        return None
    return files


def _read(name: str) -> str | None:
    path = Path(name)
    try:
        status = path.stat()
        if path.is_file() and status.st_size <= _MAX_BYTES:
            return path.read_bytes().decode(errors="surrogateescape")
        return f"(not read: {status.st_size} bytes, modified at {status.st_mtime_ns})\n"
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return f"(not read: {error.strerror})\n"
