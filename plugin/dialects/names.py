"""Finds Hermes's names wherever a release keeps them. They are looked up at run time, since Hermes refuses to load
a plugin that imports a moved name by its old path."""

import functools
import importlib
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

# The modules that may hold each name, the newest first.
_PLACES = {
    "tools.approval": (
        "_gateway_queues _lock _permanent_approved _permanent_set _session_approved _run_approval_gate "
        "_YOLO_MODE_FROZEN approve_permanent approve_session check_all_command_guards check_execute_code_guard "
        "clear_session detect_dangerous_command enable_session_yolo env_var_enabled is_approved "
        "is_current_session_yolo_enabled list_gateway_approvals resolve_gateway_approval withdraw_gateway_approval "
        "_gateway_notify_cbs"
    ),
    "tools.approval_context tools.approval": (
        "_get_cron_approval_mode _get_single_query_approval_mode _get_unattended_approval_mode get_current_session_key"
    ),
    "tools.approval_human_wait tools.approval": "human_wait_window",
    "tools.approval_prompt tools.approval": "request_elicitation_consent",
    "tools.interrupt": "_interrupted_threads is_thread_interrupted set_interrupt",
    "tools.environments.base": "touch_activity_if_due",
    "tools.terminal_tool": "_get_approval_callback get_session_cwd set_approval_callback",
    "tools.file_tools_paths tools.file_tools": "_resolve_base_dir _resolve_path_for_task",
    "tools.file_tools_write_guards tools.file_tools": "_request_protected_instruction_approval",
    "tools.fuzzy_match": "fuzzy_find_and_replace",
    "tools.patch_parser": "apply_v4a_operations parse_v4a_patch",
    "tools.clarify_gateway": "get_clarify_timeout resolve_gateway_clarify",
    "agent.conversation_loop": "run_conversation",
    "agent.i18n": "t",
    "agent.redact": "redact_approval_display redact_sensitive_text",
    "agent.secret_scope": "get_secret",
    "gateway.config": "Platform load_gateway_config",
    "gateway.platforms.api_server": "APIServerAdapter",
    "gateway.platforms.event gateway.platforms.base": "MessageEvent",
    "gateway.platforms.base": "BasePlatformAdapter SendResult",
    "gateway.session_context": "get_session_env",
    "cli": "CLI_CONFIG",
    "hermes_cli": "__version__",
    "hermes_cli.config": "get_config_path load_config",
    "hermes_constants": "get_hermes_home get_process_hermes_home",
    "utils": "atomic_roundtrip_yaml_update",
}
_MODULES = {name: modules.split() for modules, names in _PLACES.items() for name in names.split()}
_PACKAGES = ("tools", "agent", "gateway", "tui_gateway", "hermes_cli", "hermes_agent")

# What is lost with any one of these names. The dialects say what they need themselves.
_FEATURES = {
    "A call that Hermes blocks for want of a person is not put to you": (
        "check_all_command_guards check_execute_code_guard _run_approval_gate _get_cron_approval_mode"
    ),
    "The prompts of Hermes's CLI stay in its terminal": "_get_approval_callback set_approval_callback",
    "Hermes's grants cannot be listed or revoked": (
        "_permanent_approved _session_approved _gateway_notify_cbs atomic_roundtrip_yaml_update"
    ),
    "Cards do not name the folder": "get_session_cwd _resolve_base_dir",
    "Cards show no diff": "_resolve_path_for_task fuzzy_find_and_replace apply_v4a_operations parse_v4a_patch",
    "Sessions are not listed": "run_conversation",
    "Questions do not arrive": "get_clarify_timeout resolve_gateway_clarify",
}


@functools.cache
def _module(name: str) -> ModuleType | None:
    for path in (name, f"hermes_agent.{name}"):
        try:
            return importlib.import_module(path)
        except ImportError:
            continue
    return None


def module_of(name: str) -> ModuleType | None:
    return next((module for path in _MODULES.get(name, []) if hasattr(module := _module(path), name)), None)


def has(name: str) -> bool:
    return module_of(name) is not None


def find(name: str) -> Any:
    """A name, or a whole module of `tools`. Raises AttributeError if this Hermes lacks it."""
    if name not in _MODULES and (tool := _module(f"tools.{name}")):
        return tool
    if module := module_of(name):
        return getattr(module, name)
    raise AttributeError(f"This Hermes lacks {name}.")


class _Names:
    def __getattr__(self, name: str) -> Any:
        return find(name)


hermes = _Names()


def lacking(names: str) -> list[str]:
    return [f"{_MODULES[name][0]}.{name}" for name in names.split() if not has(name)]


def lost_features() -> dict[str, list[str]]:
    return {what: lacking(names) for what, names in _FEATURES.items()}


def shared_variable(name: str) -> ContextVar[Any]:
    """One for the whole process. Profiles that share a gateway each load a copy of the plugin."""
    variable: ContextVar[Any] = vars(sys).setdefault(name, ContextVar(name, default=None))
    return variable


def around(original: Any, wrapper: Callable[..., Any]) -> Callable[..., Any]:
    """A function that calls `wrapper(original, …)`."""

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return call


def wrap(name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function, also where Hermes has already imported it. A name that is missing is passed over."""
    if not has(name):
        return
    original = find(name)
    wrapped = around(original, wrapper)
    for path, module in list(sys.modules.items()):
        if path.partition(".")[0] in _PACKAGES:
            for alias, value in list(getattr(module, "__dict__", {}).items()):
                if value is original:
                    setattr(module, alias, wrapped)
