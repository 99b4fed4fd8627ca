"""A run's regret curves, from the summaries that every run stores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import altair as alt
import numpy as np

from arena.errors import BadInput
from arena.report.charts import lines
from arena.report.charts.axes import FLATTENING, LOG_NOTE, Axis
from arena.report.charts.comparators import Measure
from arena.report.charts.lines import Curve
from arena.report.charts.style import Legend
from arena.report.charts.thinning import hidden_peaks
from arena.report.leaderboards import name_of
from arena.report.measures import rules_of
from arena.tournament.ranking.intervals import margins
from arena.tournament.ranking.leaderboard import Leaderboard
from arena.tournament.results import Results
from arena.tournament.store.records import Cell
from arena.wording import count


def legend_of(board: Leaderboard) -> Legend:
    return Legend.of(map(name_of, board))


def played(results: Results) -> list[Cell]:
    """The cells with a curve. Games that survived beside a forfeit would flatter their learner."""
    return [c for c in results.cells if {g.status for g in results.games_of(c)} == {"ok"}]


def choose(
    results: Results,
    learners: str | Iterable[str] | None = None,
    adversaries: str | Iterable[str] | None = None,
    experts: int | None = None,
    rounds: int | None = None,
) -> list[Cell]:
    cells = played(results)
    if not cells:
        raise BadInput("this run has no finished game to draw")
    cells = results.select(learners, adversaries, experts, rounds, among=cells)
    cells = results.select(rounds=max(cell.rounds for cell in cells), among=cells)
    if len({(cell.adversary, cell.experts) for cell in cells}) > lines.MOST_PANELS:
        largest = {c.adversary: c.experts for c in sorted(cells, key=lambda cell: cell.experts)}
        cells = [cell for cell in cells if cell.experts == largest[cell.adversary]]
    return sorted(cells, key=lambda cell: cell.experts)


def curves(measure: Measure, cells: Sequence[Cell]) -> list[Curve]:
    has_one_size = len({cell.experts for cell in cells}) == 1
    drawn = []
    for cell in cells:
        panel = cell.adversary + ("" if has_one_size else f", {count(cell.experts, 'expert')}")
        if measure.rescored:
            drawn.append(_rescored_curve(measure, cell, panel))
        else:
            drawn.append(curve(measure.results, cell, panel))
    return drawn


def _rescored_curve(measure: Measure, cell: Cell, panel: str) -> Curve:
    """A run keeps only the last value of a bound against such a comparator."""
    rounds, games = measure.regrets(cell)
    mean, margin = _mean_and_margin(games)
    bound = () if cell.bound is None else np.full(len(mean), cell.bound)
    return Curve(
        name_of(cell), panel, np.r_[0, rounds], mean, margin if margin.any() else (), bound
    )


def _mean_and_margin(games: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From round 0."""
    with np.errstate(invalid="ignore"):  # an infinite regret leaves a gap
        margin = margins(games) if len(games) > 1 else np.zeros(games.shape[1])
        return np.r_[0, games.mean(axis=0)], np.r_[0, margin]


def curve(results: Results, cell: Cell, panel: str = "") -> Curve:
    """The mean over the seeds, against the best expert."""
    games, rounds = results.curves(cell), np.r_[0, results.checkpoints(cell)]
    mean, margin = _mean_and_margin(games[:, 0])
    with np.errstate(invalid="ignore"):
        lowest, highest = games[:, 1:].mean(axis=0)
        at = hidden_peaks(mean - margin, mean + margin, lowest, highest)
    return Curve(
        name_of(cell),
        panel,
        rounds,
        mean,
        margin=margin if (margin > 0).any() else (),
        bound=np.array([None, *cell.bound_curve], dtype=float) if any(cell.bound_curve) else (),
        peaks=((rounds[at] + rounds[at + 1]) / 2, lowest[at], highest[at]),
    )


def wants_log(drawn: Sequence[Curve], legend: Legend) -> bool:
    heights = defaultdict(list)
    for one in (one for one in drawn if one.name in legend.shown):
        for values in (one.y, one.bound):
            if height := np.abs(values).max(initial=0, where=np.isfinite(values)):
                heights[one.panel].append(height)
    return any(max(own) > FLATTENING * np.median(own) for own in heights.values())


def chart(drawn: Sequence[Curve], legend: Legend, log: bool | None = None) -> alt.FacetChart:
    y = Axis("regret")
    if wants_log(drawn, legend) if log is None else log:
        y = Axis.logarithmic(f"regret{LOG_NOTE}", np.concatenate([one.y for one in drawn]))
    return lines.chart(drawn, legend, Axis("round", whole=True), y)


def key_to(measure: Measure, drawn: Sequence[Curve]) -> str:
    """Says what each kind of mark is, if the curves have it."""
    when = " at the last round" if measure.rescored else ""
    meanings = {
        measure.excuse: bool(measure.excuse),
        f"Dotted: the learner's declared bound{when}.": any(len(one.bound) for one in drawn),
        "Band: a 95% interval for the mean over the seeds.": any(len(one.margin) for one in drawn),
        "Upright strokes: peaks between the plotted rounds.": any(len(c.peaks[0]) for c in drawn),
        "A curve ends where regret is infinite.": not all(np.isfinite(c.y).all() for c in drawn),
    }
    return " ".join(meaning for meaning, is_used in meanings.items() if is_used)


def title(measure: Measure, board: Leaderboard, cells: Sequence[Cell]) -> str:
    sizes = {cell.experts for cell in cells}
    size = f", {count(cells[0].experts, 'expert')}" if len(sizes) == 1 else ""
    return f"Regret against {measure.against.description}{rules_of(board)}{size}"
