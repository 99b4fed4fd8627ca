"""The heat map: how each learner fares against each adversary."""

import bisect
import itertools
from collections import Counter

import altair as alt

from arena.report import text
from arena.report.charts.names import label, short_labels
from arena.report.charts.style import FAINT, INK
from arena.report.leaderboards import name_of, worst_cells
from arena.report.measures import measured_by
from arena.tournament.ranking.leaderboard import CellRow, Leaderboard
from arena.wording import count

# Blue below the minimax rate and orange above it: hues that colour-blind readers tell apart.
SHADES = ("#2166ac", "#67a9cf", "#a6cee3", "#dcecf4", "#fee0b6", "#fdb863", "#e08214", "#a63603")
SCORE_STEPS = (0, 0.5, 0.75, 1, 1.5, 3, 10)
SCORE_BANDS = (
    f"below {SCORE_STEPS[0]}",
    *(f"{low} to {high}" for low, high in itertools.pairwise(SCORE_STEPS)),
    f"{SCORE_STEPS[-1]} or more",
)
RANK_BANDS = tuple(
    f"{place} eighth" for place in ("best", "2nd", "3rd", "4th", "5th", "6th", "7th", "worst")
)
SETBACKS = {"forfeit": INK, "no score": FAINT}
LONGEST_NAME = 26


def heading(board: Leaderboard) -> tuple[str, str]:
    key = (
        "The mean at the worst size. Blue marks the better ranks against an adversary."
        if board.by_ranks
        else "Divided by the range and by √(T ln N / 2), at the worst size. Blue is below 1."
    )
    if any(cell.status == "ok" and not cell.ranked for cell in board.cells):
        key += " * Not ranked on, because it has no score that counts."
    return f"Regret {measured_by(board)}", key


def chart(board: Leaderboard) -> alt.LayerChart | alt.FacetChart:
    rivals = Counter(row.feedback for row in board if row.mean is not None)
    learners = short_labels(map(name_of, board), LONGEST_NAME)
    adversaries = short_labels((row.adversary for row in board.adversaries), LONGEST_NAME)
    shades = dict(zip(_bands(board), SHADES, strict=True)) | SETBACKS
    rows = [
        _entry(board, cell, rivals, shades)
        | {"row": learners[name_of(cell)], "column": adversaries[cell.adversary]}
        for cell in worst_cells(board).values()
    ]
    unused = SETBACKS.keys() - {row["band"] for row in rows}
    key = {band: shade for band, shade in shades.items() if band not in unused}
    bare = {
        "domain": False,
        "ticks": False,
        "labelOverlap": False,
        "labelLimit": 0,
        "labelFontSize": 12,
    }
    longest = max(map(len, adversaries.values()))
    is_upright = len(adversaries) * longest <= 64
    slant = {"labelAngle": 0} if is_upright else {"labelAngle": -40, "labelAlign": "left"}
    across = bare | slant | {"orient": "top", "title": "adversary"}
    down = bare | {"labelPadding": 6, "title": "learner", "maxExtent": 400}
    tips = "learner", "adversary", "size", "score", "regret", "bound"
    grid = alt.Chart().encode(
        alt.X("column:N", scale={"domain": [*adversaries.values()]}, axis=across),
        alt.Y("row:N", scale={"domain": [*learners.values()]}, axis=down),
        tooltip=[f"{field}:N" for field in tips],
    )
    fill = alt.Fill(
        "band:N",
        scale={"domain": [*key], "range": [*key.values()]},
        legend={"title": "rank" if board.by_ranks else "score", "orient": "bottom", "columns": 4},
    )
    return alt.layer(
        grid.mark_rect(stroke="white", strokeWidth=1.5).encode(fill),
        grid.mark_text().encode(alt.Color("ink:N", scale=None), text="shown:N"),
        data={"values": rows},
        width={"step": max(54, 6 * longest + 6) if is_upright else 54},
        height={"step": 24},
    )


def _entry(
    board: Leaderboard, cell: CellRow, rivals: Counter[str], shades: dict[str, str]
) -> dict[str, str]:
    shown = regret = cell.status
    if cell.regret is not None:
        value = board.shown(cell)
        shown = f"{value:z.3g}" if board.by_ranks or abs(value) >= 100 else f"{value:z.2f}"
        if not cell.ranked:
            shown += "*"
        margin = f" ±{cell.regret_interval:.3g}" if cell.regret_interval else ""
        regret = text.number(cell.regret) + margin
    band = _band(board, cell, rivals[cell.feedback])
    return {
        "learner": label(name_of(cell)),
        "adversary": label(cell.adversary),
        "size": f"{count(cell.experts, 'expert')}, {count(cell.rounds, 'round')}",
        "regret": regret,
        "bound": "none" if cell.bound is None else text.number(cell.bound),
        "shown": shown,
        "score": "none" if cell.score is None else text.number(cell.score),
        "band": band,
        "ink": "white" if shades[band] in (SHADES[0], SHADES[-1], INK) else INK,
    }


def _bands(board: Leaderboard) -> tuple[str, ...]:
    return RANK_BANDS if board.by_ranks else SCORE_BANDS


def _band(board: Leaderboard, cell: CellRow, rivals: int) -> str:
    if cell.score is None or cell.regret is None:
        return "forfeit" if cell.status == "forfeit" else "no score"
    if not board.by_ranks:
        return SCORE_BANDS[bisect.bisect(SCORE_STEPS, round(cell.score, 2))]
    return RANK_BANDS[min(int((cell.score - 0.5) / rivals * len(SHADES)), len(SHADES) - 1)]
