"""The summary of `arena forecast`, for a terminal."""

import math
from typing import Any

from arena.report import text
from arena.wording import count

Json = dict[str, Any]  # the summary as --json prints it, or a row of it
_MOST_EXPERTS, _MOST_WAITING, _MOST_GROUPS = 12, 24, 24  # that are listed
_EXTREMES = 5  # the series that are listed at either end, if there are more than that
_ROUNDING = 1e-12


def describe(summary: Json) -> str:
    fed = ", on its gradient" if summary["gradient"] else ""
    sizes = [count(len(summary["experts"]), "expert")]
    if summary["by_series"]:
        sizes.append(f"{len(summary['by_series']):,} series")
    if summary["by_quantile"]:
        sizes.append(count(len(summary["by_quantile"]), "quantile level"))
    sizes.append(count(summary["rounds"], "round"))
    heading = f"{', '.join(sizes)} scored under {summary['loss']} loss{fed}"
    parts = [f"{heading}\n{text.printable(summary['known'])}"]
    if summary["rounds"]:
        sections = _standings, _by_horizon, _by_series, _coverage, _experts
        parts += [section(summary) for section in sections]
    if summary["next"]:
        parts.append(_waiting(summary))
    return "\n\n".join(filter(None, parts))


def _scores(row: Json) -> list[str]:
    return [text.number(row["score"], 7), text.number(row["total_loss"], 8)]


def _standings(summary: Json) -> str:
    learners, best, mixture = summary["learners"], summary["best_expert"], summary["best_mixture"]
    rows = []
    for row in learners:
        rank = 1 + sum(other["total_loss"] < row["total_loss"] for other in learners)
        name = f"{rank}. {row['name']}" if len(learners) > 1 else row["name"]
        rows.append([name, *_scores(row), text.number(row["regret"])])
    for name, row in {"mean (uniform)": summary["uniform"], "median": summary["median"]}.items():
        is_known = row and not math.isnan(row["total_loss"])  # an old state kept no median
        if is_known and all(learner["name"] != row["name"] for learner in learners):
            rows.append([name, *_scores(row), text.number(row["regret"])])
    rows.append([f"best expert ({best['name']})", *_scores(best), ""])
    remarks = ["Regret is against the best expert."]
    if any(0 < expert["rounds"] < summary["rounds"] for expert in summary["experts"]):
        remarks.append(
            f"An expert is scored only where it is awake: {count(best['rounds'], 'round')} for "
            f"{best['name']}, which gained most on {summary['learner']}."
        )
    if mixture:
        rows.append([mixture["name"], *_scores(mixture), ""])
    elif summary["why_no_best_mixture"]:
        remarks.append(f"The best mixture is undefined: {summary['why_no_best_mixture']}.")
    table = text.table(["", summary["measure"], "total loss", "regret"], rows)
    return f"{table}\n\n{text.paragraph(text.printable(' '.join(remarks)))}"


def _by_horizon(summary: Json) -> str:
    rows = summary["by_horizon"]
    if len(rows) < 2:
        return ""
    step = -(-len(rows) // _MOST_GROUPS)
    table = _groups(rows[::step], 1, summary["interval"])
    return table + _left_out(len(rows) - len(rows[::step]), "between these")


def _by_series(summary: Json) -> str:
    """Of many series, those where the learner gains most and least on the mean."""
    rows, keys, learner = summary["by_series"], len(summary["by"]), summary["learner"]
    if len(rows) < 2:
        return ""
    if len(rows) <= _MOST_GROUPS:
        return _groups(rows, keys, summary["interval"])
    scored = [row for row in rows if row["rounds"]]
    wins = [
        f"the {rival} in {sum(_gain(row[learner], row[rival]) > _ROUNDING for row in scored):,}"
        for rival in ("mean", "median")
        if rival in rows[0] and rival != learner
    ]
    verdict = f"Of {len(scored):,} series that were scored, {learner} beats {' and '.join(wins)}."
    scored.sort(key=lambda row: _gain(row[learner], row["mean"]), reverse=True)
    if len(scored) > 2 * _EXTREMES:
        scored = scored[:_EXTREMES] + scored[-_EXTREMES:]
        verdict += f" These are its best {_EXTREMES} and its worst {_EXTREMES}, against the mean."
    table = _groups(scored, keys, summary["interval"]) + _left_out(len(rows) - len(scored), "more")
    return f"{text.paragraph(text.printable(verdict))}\n\n{table}"


def _gain(score: float, rival: float) -> float:
    return 0.0 if score == rival else (rival - score) / (abs(rival) + abs(score))


def _groups(rows: list[Json], keys: int, percent: float | None = None) -> str:
    """The first `keys` columns name a row. `percent` is of the interval whose coverage it has."""
    names = list(rows[0])
    cells = [
        [*(str(row[name]) for name in names[:keys]), *(_cell(n, row[n]) for n in names[keys:])]
        for row in rows
    ]
    header = [f"in {percent:g}%" if percent and name == "coverage" else name for name in names]
    return text.table(header, cells, "<" * keys + ">", keys)


def _cell(name: str, value: float) -> str:
    if name == "rounds":
        return f"{value:,}"
    if name in ("coverage", "below") and value == value:
        return f"{value:.1%}"
    return text.number(value)


def _coverage(summary: Json) -> str:
    """Of the intervals, or else of levels that pair up into none."""
    rows = [
        {"interval": f"{row['percent']:g}%"} | {n: row[n] for n in ("rounds", "coverage", "width")}
        for row in summary["intervals"]
    ] or summary["by_quantile"]
    if not rows:
        return ""
    listed = rows[-_MOST_GROUPS:]
    return _groups(listed, keys=1) + _left_out(len(rows) - len(listed), "more")


def _experts(summary: Json) -> str:
    experts = summary["experts"]
    rows = [
        [row["name"], *_scores(row), f"{row['rounds']:,}", f"{row['weight']:.3f}"]
        for row in experts[:_MOST_EXPERTS]
    ]
    header = ["expert", summary["measure"], "total loss", "rounds", "last weight"]
    return text.table(header, rows) + _left_out(len(experts) - len(rows), "more")


def _waiting(summary: Json) -> str:
    title, rows = f"Next, by {summary['learner']}", []
    for each in summary["next"][-_MOST_WAITING:]:
        keys, numbers = each.get("keys", {title: each["time"]}), each["forecast"]
        numbers = numbers if isinstance(numbers, dict) else {"forecast": numbers}
        numbers = numbers | {end: each[end] for end in ("lower", "upper") if end in each}
        rows.append([*keys.values(), *(text.number(number, 7) for number in numbers.values())])
    table = text.table([*keys, *numbers], rows, "<" * len(keys) + ">", len(keys))
    heading = "" if title in keys else f"{text.printable(title)}:\n\n"
    return heading + table + _left_out(len(summary["next"]) - len(rows), "earlier")


def _left_out(rows: int, which: str) -> str:
    return f"\nand {rows:,} {which}, which --json lists" if rows else ""
