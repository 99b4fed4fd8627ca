"""How the learners did, beside the plain mean, the experts and the best mixture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.forecasting.mixer import is_blank
from arena.forecasting.panel import Panel
from arena.game.comparators import Best
from arena.game.comparators.combinations import MOST_EXPERTS, best_combination
from arena.tables.names import folded
from arena.tables.sheet import Sheet


def summarise(panel: Panel, sheet: Sheet, waiting: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """`waiting` has a label and the forecast for each round that has no outcome yet."""
    recipe, loss = panel.first.recipe, panel.first.loss

    def scored(name: str, total: float, rounds: int = panel.rounds) -> dict[str, Any]:
        mean = float(total) / rounds if rounds else None
        score = loss.in_measure(mean) if mean is not None and hasattr(loss, "in_measure") else mean
        return {"name": name, "score": score, "total_loss": float(total), "rounds": int(rounds)}

    regrets = np.where(panel.awake > 0, panel.regrets(), -np.inf)
    names = [mixer.recipe.learner.label for mixer in panel.mixers] + ["uniform"]
    *learners, uniform = [
        scored(name, paid) | {"regret": float(own.max()) if panel.rounds else 0.0}
        for name, paid, own in zip(names, panel.paid, regrets, strict=True)
    ]
    weights = panel.first.game.weights
    experts = [
        scored(panel.names[i], panel.totals[i], panel.awake[i]) | {"weight": float(weights[i])}
        for i in np.lexsort((panel.totals, -regrets[0]))
    ]
    mixture, used = _best_mixture(panel, sheet)
    best = None
    if isinstance(mixture, Best):
        shares = dict(zip(used, np.asarray(mixture.weights).tolist(), strict=True))
        best = scored("best mixture", mixture.loss) | {"gap": mixture.gap, "weights": shares}
    return {
        "learner": recipe.learner.label,
        "loss": recipe.loss.label,
        "gradient": recipe.setting.gradient,
        "measure": getattr(loss, "measure", "mean loss"),
        "rounds": panel.rounds,
        "against": "expert",
        "learners": sorted(learners, key=lambda row: row["total_loss"]),
        "uniform": uniform,
        "best_expert": experts[0] if panel.rounds else None,
        "best_mixture": best,
        "why_no_best_mixture": None if best else mixture,
        "experts": experts,
        "next": [
            {"time": label, "forecast": _by_class(issued, sheet.classes)}
            for label, issued in waiting
        ],
    }


def _by_class(issued: np.ndarray, classes: Sequence[str]) -> Any:
    return dict(zip(classes, issued.tolist(), strict=True)) if classes else issued.tolist()


def _best_mixture(panel: Panel, sheet: Sheet) -> tuple[Best | str, list[str]]:
    """The mixture or why there is none, and the experts that it mixes."""
    active = np.flatnonzero(panel.awake)
    names = [panel.names[i] for i in active]
    if not panel.rounds:
        return "no round has an outcome yet", names
    if panel.awake[active].min() < panel.rounds:
        return "the forecasts have gaps", names
    if len(names) > MOST_EXPERTS:
        return f"there are over {MOST_EXPERTS:,} experts", names
    places = {folded(name): index for index, name in enumerate(sheet.names)}
    columns = [places.get(folded(name), -1) for name in names]
    forecasts, outcomes = sheet.forecasts, sheet.outcomes
    if columns != list(range(len(sheet.names))) and -1 not in columns:
        forecasts = forecasts[:, columns]
    rows = ~(is_blank(outcomes) | is_blank(forecasts[:, 0]))
    if not rows.all():
        forecasts, outcomes = forecasts[rows], outcomes[rows]
    if -1 in columns or len(outcomes) != panel.rounds or np.isnan(forecasts).any():
        return "it needs every round in one file", names
    leader = int(panel.totals[active].argmin())
    best = best_combination(panel.first.recipe.loss, forecasts, outcomes, leader)
    return best or "the loss is not a convex one of the mean", names
