"""What only this machine can say of a call: its repo, where its paths really lead, and whether somebody is here."""

import glob
import os
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .calls import Json, Origin
from .dialects.terminal import last_key_at

# A pattern with more matches is left unresolved, and so asks.
_MOST_MATCHES = 200
_AT_DESK_SECONDS = 30


def runs_here() -> bool:
    return os.getenv("TERMINAL_ENV", "local") == "local"


def place_of(session_folder: str) -> Json:
    """The repo is the nearest folder with a `.git`, short of the home folder and those above it."""
    home, folder = (Path(os.path.realpath(each)) for each in (Path.home(), session_folder))
    roots = (each for each in (folder, *folder.parents) if not home.is_relative_to(each))
    repo = next((str(each) for each in roots if os.path.exists(each / ".git")), None)
    return {"home": str(home), "folder": str(folder), "repo": repo, "links": {session_folder: [str(folder)]}}


def whereabouts(folder: str | None) -> Json:
    repo = place_of(folder)["repo"] if folder and runs_here() else None
    ref, _ = head_of(repo) if repo else ("", "")
    # Where Git keeps its refs in a table, this file only holds a name that no branch can have.
    branch = ref.removeprefix("refs/heads/") if ref and not ref.endswith("/.invalid") else None
    return {"folder": folder, "repo": repo, "branch": branch}


def head_of(repo: str) -> tuple[str, str]:
    """The ref that is checked out and its commit. Either may be empty. Running Git would make the agent wait."""
    own = Path(repo, _text_of(Path(repo, ".git")).removeprefix("gitdir: ") or ".git")
    head = _text_of(own / "HEAD")
    if not head.startswith("ref: "):
        return "", head
    ref, shared = head.removeprefix("ref: "), own / _text_of(own / "commondir")
    if commit := _text_of(shared / ref):
        return ref, commit
    packed = _text_of(shared / "packed-refs").splitlines()
    return ref, next((line.split()[0] for line in packed if line.endswith(f" {ref}")), "")


def is_at_desk(origin: Origin) -> bool:
    """A terminal's access time moves when it is typed at. The TUI's is that of the parent process, its front end."""
    with suppress(OSError):
        if origin.kind == "cli" or origin.kind == "tui":
            terminal = os.ttyname(0) if os.isatty(0) else os.readlink(f"/proc/{os.getppid()}/fd/0")
            is_terminal = terminal.startswith(("/dev/pts/", "/dev/tty"))
            return is_terminal and time.time() - min(os.stat(terminal).st_atime, last_key_at()) < _AT_DESK_SECONDS
    return False


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def resolve(queries: list[Json]) -> Json:
    links = {}
    for query in queries:
        path = query["path"]
        matches = list(islice(glob.iglob(path), _MOST_MATCHES + 1)) if query["isPattern"] else [path]
        if len(matches) <= _MOST_MATCHES:
            links[path] = [os.path.realpath(match) for match in matches]
    return links
