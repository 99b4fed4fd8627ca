"""Tests for plugins: named checks, hypothesis strategies, and the attack on a learner's bound."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.testing.conformance import as_tests, check_adversary, check_learner, check_loss
    from arena.testing.strategies import adversaries, learners, loss_sequences
    from arena.testing.tactics import Erratic, Reactive

# Imported on first use, so that an attack does not wait for hypothesis.
_LAZY = {
    "Erratic": "tactics",
    "Reactive": "tactics",
    "adversaries": "strategies",
    "as_tests": "conformance",
    "check_adversary": "conformance",
    "check_learner": "conformance",
    "check_loss": "conformance",
    "learners": "strategies",
    "loss_sequences": "strategies",
}

__all__ = [
    "Erratic",
    "Reactive",
    "adversaries",
    "as_tests",
    "check_adversary",
    "check_learner",
    "check_loss",
    "learners",
    "loss_sequences",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"arena.testing has no {name!r}")
    return getattr(importlib.import_module(f"arena.testing.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
