"""Shōnin's Hermes plugin. It does nothing until a gateway connects its adapter, or a turn begins."""

from typing import Any

from .calls import PLATFORM
from .hooks import HOOKS, MIDDLEWARE
from .turns import watch


def register(ctx: Any) -> None:
    def build_adapter(config: Any) -> Any:
        # Imported late, so that Hermes's other processes never load the gateway's modules for us.
        from .adapter import ShoninAdapter

        return ShoninAdapter(config)

    ctx.register_platform(name=PLATFORM, label="Shōnin", adapter_factory=build_adapter, check_fn=lambda: True)
    for name, hook in HOOKS.items():
        ctx.register_hook(name, hook)
    for kind, middleware in MIDDLEWARE.items() if hasattr(ctx, "register_middleware") else ():
        ctx.register_middleware(kind, middleware)
    watch()
