"""What Hermes is set to do."""

from pathlib import Path

from ..calls import Json
from .names import find, has, hermes


def setting(*path: str) -> Json:
    """A section of config.yaml, with Hermes's defaults. It is read anew, as Hermes does for each ask."""
    section = hermes.load_config()
    for name in path:
        section = section.get(name) if isinstance(section, dict) else None
    return section if isinstance(section, dict) else {}


def approvals() -> Json:
    section = setting("approvals")
    # YAML reads a bare `off` as false.
    mode = "off" if section.get("mode") is False else str(section.get("mode", "manual")).strip().lower()
    return {"mode": mode, "timeoutSeconds": timeout_in(section)}


def timeout_in(approvals: Json) -> int:
    try:
        return int(approvals["timeout"])
    except (KeyError, TypeError, ValueError):
        # The shortest that any release falls back on, since an ask states the earliest that it can expire.
        return 60


def is_yolo() -> bool:
    """Under /yolo, --yolo or -z, Hermes runs a gated tool without asking."""
    return bool((has("_YOLO_MODE_FROZEN") and find("_YOLO_MODE_FROZEN")) or hermes.is_current_session_yolo_enabled())


def profile_name() -> str:
    home = Path(hermes.get_hermes_home()).resolve()
    return home.name if home.parent.name == "profiles" else "default"


def hermes_version() -> str:
    return str(find("__version__")) if has("__version__") else "unknown"
