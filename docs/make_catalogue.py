"""Writes docs/catalogue.md from the built-in plugins: `python docs/make_catalogue.py`."""

import inspect
import math
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import arena
from arena.game.engine.feeder import is_scale_free
from arena.players.contract import is_combiner
from arena.players.player import Player, fixtures_of, parameters_of
from arena.players.registry import Entry, Registry
from arena.players.theorems import BOUND, theorems_of

PAGE = Path(__file__).with_name("catalogue.md")
ROUNDS, SIZES = 1000, (2, 10)
INTRODUCTION = f"""\
# Catalogue

Every built-in [learner](#learners), [combiner](#combiners), [adversary](#adversaries) and
[loss](#losses).
`python docs/make_catalogue.py` writes this page from the plugins, so edit their docstrings instead.

N is the number of experts, T the horizon and t the rounds played. p holds the learner's weights, l
the losses of a round and L their totals. r = p·l − l is the regret of one round against each
expert, and R its total. x⁺ is max(x, 0). Bounds are for losses in [0, 1], and grow with the width
of any other range. Set a parameter in the name, as in `ewa(eta=0.1)`.

Some learners take a prior π, as in `ewa(prior=[3, 1])`. It is a positive number for each expert,
and arena scales it to sum to 1. It is uniform unless given, and it changes no tuned rate. With a
prior, `bound(t)` grows so that it holds against the expert with the least prior weight. The bounds
on this page are for the uniform prior.

Each learner's [theorems](theorems.md) are listed under it. Each is the most regret that there can
be against a comparator u, which is an expert or a mixture of experts. KL is KL(u ‖ π), which is
ln N for one expert under the uniform prior. In a theorem, L is the comparator's loss and V = Σ r².
Against a mixture, such a sum is its mean under u. "Derived" marks what was worked out for arena's
variant, and should not be attributed to the paper. The other statements have not been checked
against the papers' texts, so compare one with its paper before you quote it. `arena check` attacks
them all.

Under delay, a learner makes its usual update as each round's losses arrive, and counts rounds by
the feedback that it has received. It takes r, or a bandit's importance weight, from the weights
that it played in that round. No rate is tuned to the delay, and no bound or theorem applies.

Two exact values show how good a bound is. No learner can guarantee less than
`arena.minimax_regret(experts, rounds)`, which is known for 2 experts at any horizon, 3 up to 300
rounds and 4 up to 40. Against fair coins, every learner's mean regret is
`arena.coin_regret(experts, rounds)`. For 2 experts and {ROUNDS:,} rounds they are \
{arena.minimax_regret(2, ROUNDS):.1f} and {arena.coin_regret(2, ROUNDS):.1f}.
"""
AGAINST = {
    "expert": "against each expert",
    "mixture": "against every mixture",
    "interval": "against each expert, on every stretch of rounds",
}
SELF_PLAY = """\
## Solving a zero-sum game

Each entry is what the row pays the column. The labels are optional.

```csv
# file: game.csv
,rock,paper,scissors
rock,0,1,-2
paper,-1,0,1
scissors,2,-1,0
```

```python
import arena
from arena_plugins.adversaries.matrix_game import equilibrium

history = arena.play("rm-plus", "matrix-game(file='game.csv')", rounds=5000, loss_range=(-2, 2))
found = equilibrium(history, "game.csv")
print(found.rows, found.columns)  # both are near (1/4, 1/2, 1/4)
print(found.value, found.gap)  # the true value, 0, is within half the gap
```"""


def build(entry: Entry, experts: int = 2, rounds: int | None = ROUNDS) -> Any:
    """An instance with the default parameters, or None if it does not fit."""
    try:
        return Player(entry.kind, entry.name, entry.cls).build(experts=experts, rounds=rounds)
    except arena.Unfit:
        return None


def list_true(conditions: dict[str, Any]) -> str:
    return ", ".join(text for text, holds in conditions.items() if holds) or "–"


def bound(learner: Any) -> str:
    if learner is None:
        return "does not fit"
    value = learner.bound(ROUNDS) if hasattr(learner, "bound") else None
    return "none" if value in (None, math.inf) else f"{value:.1f}"


def about_learner(entry: Entry) -> dict[str, str]:
    learner = build(entry)
    needs = {"horizon": not build(entry, rounds=None), "range": getattr(learner, "needs_range", 1)}
    extras = {
        "prior": "prior" in parameters_of(entry.cls, entry.kind),
        "scale-free": is_scale_free(learner),
        "shifting bound": hasattr(learner, "shifting_bound"),
        "swap bound": hasattr(learner, "swap_bound"),
        "new experts": hasattr(learner, "add_expert"),
        "infinite losses": getattr(learner, "takes_infinity", False),
        "`exact` can play it": getattr(learner, "totals_only", False),
    }
    return {
        "Feedback": "full" if hasattr(learner, "update") else "bandit",
        "Needs": list_true(needs),
        **{f"Bound, N = {experts}": bound(build(entry, experts)) for experts in SIZES},
        "Also": list_true(extras),
    }


def about_combiner(entry: Entry) -> dict[str, str]:
    extras = {"bound": hasattr(entry.cls, BOUND), "new experts": hasattr(entry.cls, "add_expert")}
    return {"Has": list_true(extras)}


def about_adversary(entry: Entry) -> dict[str, str]:
    cls, fixtures = entry.cls, fixtures_of(entry.cls, entry.kind)
    sees = "the weights" if hasattr(cls, "choose") else "nothing"
    sees = "the prediction" if hasattr(cls, "outcome") else sees
    forecasts = hasattr(cls, "advise") or hasattr(cls, "deal_forecasts")
    needs = {"file": "file" in parameters_of(cls, entry.kind), "loss": forecasts}
    return {
        "Gives": "forecasts" if forecasts else "losses",
        "Sees": "inside the learner" if "learner" in fixtures else sees,
        "Random": "yes" if "rng" in fixtures else "no",
        "Needs": list_true({**needs, "horizon": "rounds" in fixtures}),
        "Declares means": "yes" if hasattr(cls, "means") else "no",
    }


def about_loss(entry: Entry) -> dict[str, str]:
    cls = entry.cls
    return {
        "Takes": getattr(cls, "domain", "any numbers"),
        "Convex": "yes" if getattr(cls, "convex", True) else "no",
        "Gradient": "yes" if hasattr(cls, "gradient") else "no",
    }


def signature(entry: Entry) -> str:
    shown = [
        name if parameter.default is parameter.empty else f"{name}={parameter.default!r}"
        for name, parameter in parameters_of(entry.cls, entry.kind).items()
    ]
    return f"{entry.name}({', '.join(shown)})" if shown else entry.name


def theorems(cls: type) -> str:
    """A list of all but `bound`, which the class's own docstring gives."""
    items, wrapper = [], textwrap.TextWrapper(100, "- ", "  ", break_on_hyphens=False)
    for theorem in theorems_of(cls):
        if theorem.name != BOUND:
            statement = inspect.getdoc(theorem.function) or ""
            item = f"Theorem `{theorem.name}`, {AGAINST[theorem.against]}: {statement}"
            items.append(wrapper.fill(" ".join(item.split())))
    return "\n".join(items)


def built_in(kind: str) -> list[Entry]:
    return [entry for entry in Registry().of_kind(kind) if entry.origin == "regret-arena"]


def section(
    entries: list[Entry], heading: str, about: Callable[[Entry], dict[str, str]]
) -> Iterator[str]:
    rows = [{"Name": f"[`{e.name}`](#{e.name})", **about(e)} for e in entries]
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    yield heading
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    for entry in entries:
        yield f"### {entry.name}"
        if parameters_of(entry.cls, entry.kind):
            yield f"`{signature(entry)}`"
        yield inspect.cleandoc(entry.cls.__doc__ or "")
        if listed := theorems(entry.cls):
            yield listed


def catalogue() -> str:
    learners = (
        f"## Learners\n\nThe table is for default parameters, and T = {ROUNDS:,}."
        " A learner that needs a horizon or a range\ncan often do without, if it is given its rate."
        " No scale or offset of the losses changes the weights of\na scale-free learner, so a"
        " declared range does not rescale them for it. That goes for `eta=inf` too."
    )
    combiners = (
        "## Combiners\n\nThese learners [see the forecasts](combiners.md), so they play only games"
        " of forecasts."
    )
    seeing = [entry for entry in built_in("learner") if is_combiner(entry.cls)]
    parts = [
        INTRODUCTION.strip(),
        *section([e for e in built_in("learner") if e not in seeing], learners, about_learner),
        *(section(seeing, combiners, about_combiner) if seeing else ()),
        *section(built_in("adversary"), "## Adversaries", about_adversary),
        *section(built_in("loss"), "## Losses", about_loss),
        SELF_PLAY,
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(catalogue(), encoding="utf-8")
