"""The hooks that a plugin may implement. Each returns a dictionary from names to classes.

An installed package may give a class as "package.module:Class", or as ".module:Class" from its own
package. That module is then imported only when the player is used.
"""

import pluggy

hookimpl = pluggy.HookimplMarker("arena")
_hookspec = pluggy.HookspecMarker("arena")

HOOKS = {
    "learner": "arena_learners",
    "adversary": "arena_adversaries",
    "loss": "arena_losses",
    "comparator": "arena_comparators",
}


@_hookspec
def arena_learners() -> dict[str, type | str] | None:
    """Classes with `predict`, and `update` or `observe`; or with `combine` and `learn`."""


@_hookspec
def arena_adversaries() -> dict[str, type | str] | None:
    """Classes with `choose`, or `deal`, or `advise` and `outcome`, or `deal_forecasts`."""


@_hookspec
def arena_losses() -> dict[str, type | str] | None:
    """Classes with `value`, and perhaps `gradient` and `combine`."""


@_hookspec
def arena_comparators() -> dict[str, type | str] | None:
    """Classes with `best`, and perhaps `regret` and `covered_by`."""
