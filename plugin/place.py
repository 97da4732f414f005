"""What only this machine can say of a call: its repo, and where its paths really lead."""

import glob
import os
from itertools import islice
from pathlib import Path

from .calls import Json

# A pattern with more matches is left unresolved, and so asks.
_MOST_MATCHES = 200


def runs_here() -> bool:
    return os.getenv("TERMINAL_ENV", "local") == "local"


def place_of(session_folder: str) -> Json:
    """The repo is the nearest folder with a `.git`, short of the home folder and those above it."""
    home, folder = (Path(os.path.realpath(each)) for each in (Path.home(), session_folder))
    roots = (each for each in (folder, *folder.parents) if not home.is_relative_to(each))
    repo = next((str(each) for each in roots if os.path.exists(each / ".git")), None)
    return {"home": str(home), "folder": str(folder), "repo": repo, "links": {session_folder: [str(folder)]}}


def resolve(queries: list[Json]) -> Json:
    links = {}
    for query in queries:
        path = query["path"]
        matches = list(islice(glob.iglob(path), _MOST_MATCHES + 1)) if query["isPattern"] else [path]
        if len(matches) <= _MOST_MATCHES:
            links[path] = [os.path.realpath(match) for match in matches]
    return links
