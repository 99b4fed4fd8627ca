"""What a run records about itself: enough to read it without its plugins, and to repeat it."""

import platform
from importlib import metadata
from typing import Any

import attrs

from arena.game.commands import command_line
from arena.game.comparators import Comparator
from arena.tournament.records import Cell, Outcome
from arena.tournament.roster import Roster
from arena.tournament.tournament import Tournament
from arena.wording import version


def describe(
    tournament: Tournament,
    roster: Roster,
    fingerprints: dict[str, dict[str, str]],
    cells: list[Cell],
    unplayable: dict[int, Outcome],
    limits: str,
) -> dict[str, Any]:
    loss = roster.setting.loss
    spec = attrs.asdict(tournament, recurse=False) | {
        "learners": [*roster.learners],
        "adversaries": [*roster.adversaries],
        "loss": loss and loss.label,
        "plugins": [str(path) for path in tournament.plugins],
        "against": str(Comparator.parse(tournament.against)),
    }
    versions = {name: metadata.version(name) for name in ("numpy", "numba")}
    versions |= {entry.origin: entry.version for entry in roster.registry.entries if entry.version}
    described = [cell._asdict() for cell in cells]
    for at, outcome in unplayable.items():
        described[at]["unplayable"] = outcome.status, outcome.blame, outcome.reason
    return {
        "spec": spec,
        "versions": {"regret-arena": version(), "python": platform.python_version(), **versions},
        "fingerprints": fingerprints,
        "plugin_files": {file.path: file.digest for file in roster.registry.files},
        "limits": limits,
        "cells": described,
    }


def command(spec: dict[str, Any]) -> str:
    """The command line that plays the same tournament."""
    defaults = attrs.asdict(Tournament("", ""), recurse=False) | {"name": spec["name"]}
    return command_line(["run"], spec, defaults)
