"""Shōnin's Hermes plugin. It stays inert until a gateway connects its adapter."""

from typing import Any

from .hooks import HOOKS
from .origins import PLATFORM


def register(ctx: Any) -> None:
    def build_adapter(config: Any) -> Any:
        # Imported late, so that Hermes's other processes never load the gateway's modules for us.
        from .adapter import ShoninAdapter

        return ShoninAdapter(config)

    ctx.register_platform(name=PLATFORM, label="Shōnin", adapter_factory=build_adapter, check_fn=lambda: True)
    for name, hook in HOOKS.items():
        ctx.register_hook(name, hook)
