"""All that depends on how a Hermes release is built. No file outside this folder reaches into Hermes."""

from functools import cache

from .names import has, lost_features
from .queues import ById, HermesDialect, OldestFirst, Unknown


@cache
def dialect() -> HermesDialect:
    """Chosen by what this Hermes has, since a version number says little about a build."""
    known: HermesDialect = ById() if has("list_gateway_approvals") else OldestFirst()
    return Unknown(known.missing()) if known.missing() else known


def is_understood() -> bool:
    return not dialect().missing()


def problems() -> list[str]:
    """A sentence for each thing that does not work on this Hermes."""
    lost = {"No approval can be shown or answered on a device": dialect().missing(), **lost_features()}
    return [f"{what}, because this Hermes lacks {', '.join(names)}." for what, names in lost.items() if names]
