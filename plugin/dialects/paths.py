"""Hermes's own ways of finding and editing a file, so that a card shows what it would really do."""

from typing import Any

from ..calls import Json
from .names import find, hermes


def folder_of(tool: str, task_id: str) -> str | None:
    try:
        # A shell remembers its `cd` for the session.
        session = hermes.get_current_session_key(default="") or task_id
        remembered = tool == "terminal" and hermes.get_session_cwd(session)
        return str(remembered or find("_resolve_base_dir")(task_id or "default"))
    except AttributeError:
        return None


def resolve_path(path: str, task_id: str) -> str:
    return str(find("_resolve_path_for_task")(path, task_id or "default"))


def apply_edit(arguments: Json, files: Any) -> None:
    """Runs Hermes's fuzzy `patch` against `files`."""
    if arguments.get("mode", "replace") == "patch":
        operations, error = hermes.parse_v4a_patch(arguments["patch"])
        if not error:
            hermes.apply_v4a_operations(operations, files)
        return
    path = arguments["path"]
    edit = arguments["old_string"], arguments["new_string"], arguments.get("replace_all") in (True, "true")
    text, count, *_ = hermes.fuzzy_find_and_replace(files.read_file_raw(path).content, *edit)
    if count:
        files.write_file(path, text)
