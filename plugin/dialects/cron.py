"""An older Hermes marks its whole process as a cron job from the first one on, and then asks nobody."""

from typing import Any

from ..calls import running_call
from .names import around, module_of


def keep_to_cron_jobs() -> None:
    def is_set(original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        if name == "HERMES_CRON_SESSION" and (call := running_call()) and not call.origin.is_unattended:
            return False
        return original(name, *args, **kwargs)

    # Only the approval module's view of the mark changes.
    approval: Any = module_of("env_var_enabled")
    if approval:
        approval.env_var_enabled = around(approval.env_var_enabled, is_set)
