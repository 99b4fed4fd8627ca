"""Learners that see the forecasts."""

import arena


@arena.hookimpl
def arena_learners() -> dict[str, str]:
    return {
        "auto": ".auto.learner:Auto",
        "median": ".median:Median",
        "ridge": ".ridge:Ridge",
        "aggregating": ".aggregating:Aggregating",
    }
