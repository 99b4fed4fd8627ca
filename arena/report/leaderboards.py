"""Lays a leaderboard out as titled tables, which `exports` writes in any format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from arena.errors import BadInput
from arena.report import exports, findings, settings_table, text
from arena.report.causes import by_cause
from arena.report.exports import TextTable
from arena.report.measures import measured_by
from arena.tournament.ranking.leaderboard import CellRow, Leaderboard, LearnerRow
from arena.tournament.ranking.theorems import TheoremRow
from arena.tournament.results import Results
from arena.tournament.store.records import Cell, GameRecord
from arena.wording import count, fold, suggestion

FORMATS = ("text", "json", "csv", "markdown", "latex", "html")
_MOST_NAMED = 3  # learners in a note


def format_named(format: str) -> str:
    if fold(format) not in FORMATS:
        raise BadInput(f"there is no format {format}. {suggestion(format, FORMATS)}")
    return fold(format)


def export(board: Leaderboard, format: str, cells: bool = False) -> str:
    """`cells` gives a row for each learner, adversary and size, in place of the rankings."""
    name = format_named(format)
    if name == "json":
        return exports.to_json(as_data(board))
    if name == "csv":
        return _csv(board, *((board.cells, CellRow) if cells else (board.learners, LearnerRow)))
    if cells:
        return exports.WRITERS[name](_cells(board))
    tables = [table for each in rankings(board) for table in each] + list(findings.tables(board))
    first = [settings_table.of_leaderboard(board)] if name == "latex" else []
    return "\n\n".join([*first, *map(exports.WRITERS[name], tables)])


def export_games(board: Leaderboard, games: list[GameRecord], format: str) -> str:
    """A row for each game, in any format but JSON."""
    if format == "csv":
        return _csv(board, games, GameRecord)
    columns = findings.flat_columns(board, games)
    rows = [
        [
            *map(str, game[:5]),
            text.number(game.regret) if game.status == "ok" else game.status,
            *map(text.number, values),
        ]
        for game, *values in zip(games, *columns.values(), strict=True)
    ]
    header = [*GameRecord._fields[:6], *columns]
    title = f"Each game's regret {measured_by(board)}"
    return exports.WRITERS[format](TextTable(title, header, rows, "<<>", keys=5))


def _csv(board: Leaderboard, rows: Sequence[findings.Row], kind: type[findings.Row]) -> str:
    plain = kind._fields.index("metrics")  # the fields from there on hold values by name
    rules, columns = _rules(board), findings.flat_columns(board, rows)
    if "loss" in kind._fields:  # a game's is what it paid
        rules = {"loss_function" if key == "loss" else key: value for key, value in rules.items()}
    lines = [
        (*row[:plain], *rules.values(), *values)
        for row, *values in zip(rows, *columns.values(), strict=True)
    ]
    return exports.to_csv([*kind._fields[:plain], *rules, *columns], lines)


def _rules(board: Leaderboard) -> dict[str, object]:
    return {"against": str(board.against), "loss": board.loss or "linear", "delay": board.delay}


def as_data(board: Leaderboard) -> dict[str, object]:
    tables = {name: getattr(board, name) for name in ("learners", "adversaries", "cells")}
    return {
        **_rules(board),
        "score": "rank within each cell"
        if board.by_ranks
        else "regret / (range * sqrt(T ln N / 2))",
        "broken_bounds": board.broken_bounds,
        **{name: [row._asdict() for row in rows] for name, rows in tables.items()},
        "theorems": [_theorem_as_data(row) for row in board.theorems],
    }


def run_as_data(results: Results, board: Leaderboard, with_games: bool) -> dict[str, object]:
    """The leaderboard, with all that went wrong and the commands that replay it."""
    replay = results.replay_command
    data = as_data(board) | {
        "folder": str(results.folder),
        "run": results.number,
        "spec": results.spec,
        "theorems": [_theorem_as_data(row) | {"replay": replay(row)} for row in board.theorems],
        "setbacks": [
            _game_as_data(game) | {"games": games, "replay": replay(game)}
            for game, games in setbacks(results)
        ],
        "refused_theorems": [
            {"learner": learner, "theorem": name, "reason": reason}
            for (learner, name), reason in results.refused_theorems.items()
        ],
        "metric_failures": [
            {"metric": name, "reason": reason, "games": games, "replay": replay(game)}
            for (name, game, reason), games in findings.metric_failures(results)
        ],
    }
    if with_games:
        data["games"] = [_game_as_data(game) for game in results.games]
    return data


def _theorem_as_data(row: TheoremRow) -> dict[str, object]:
    return row._asdict() | {"measurement": row.measurement._asdict()}


def _game_as_data(game: GameRecord) -> dict[str, object]:
    return game._asdict() | {"theorems": findings.shares_of(game)}


def rankings(board: Leaderboard) -> Iterator[tuple[TextTable, TextTable, TextTable]]:
    """For each kind of feedback: the learners, their scores by adversary, and the adversaries."""
    is_labelled = any(row.feedback != "full" for row in board)
    for feedback in dict.fromkeys(row.feedback for row in board):
        about = board, feedback, f", with {feedback} feedback" if is_labelled else ""
        yield _learners(*about), _matrix(*about), _adversaries(*about)


def name_of(row: Cell | CellRow | LearnerRow) -> str:
    return f"{row.learner} (bandit)" if row.feedback == "bandit" else row.learner


def _score(value: float | None, interval: float | None = None) -> str:
    if value is None:
        return "-"
    style = "z.2f" if abs(value) < 1e5 else ".3g"
    return f"{value:{style}}" + ("" if interval is None else f" ±{interval:{style}}")


def _places(ranks: list[int | None]) -> list[str]:
    sharing = Counter(ranks)
    return [f"={rank}" if rank and sharing[rank] > 1 else str(rank or "-") for rank in ranks]


def _missed_games(board: Leaderboard, feedback: str) -> Iterator[str]:
    """A note for each adversary that is in the scores of some ranked learners but not of all."""
    ranked = {r.learner for r in board if r.feedback == feedback and r.rank and not r.forfeits}
    cells = [cell for cell in board.cells if cell.learner in ranked]
    counted = {(cell.adversary, cell.experts, cell.rounds) for cell in cells if cell.ranked}
    missing: dict[str, dict[str, None]] = defaultdict(dict)
    for cell in cells:
        if not cell.ranked and (cell.adversary, cell.experts, cell.rounds) in counted:
            missing[cell.adversary][cell.learner] = None
    for adversary, learners in missing.items():
        who = ", ".join(learners) if len(learners) <= _MOST_NAMED else f"{len(learners):,} learners"
        yield text.printable(
            f"Games against {adversary} are missing for {who}, whose worst may be higher."
        )


def _firsts(ranks: list[int | None], board: Leaderboard) -> set[tuple[int, int]]:
    """The places in a ranking of the scores that put a player first."""
    column = 3 if board.by_ranks else 2
    return {(at, column) for at, rank in enumerate(ranks) if rank == 1}


def _learners(board: Leaderboard, feedback: str, suffix: str) -> TextTable:
    rows = [row for row in board if row.feedback == feedback]
    ranks = [row.rank for row in rows]
    columns = {
        "rank": _places(ranks),
        "learner": [row.learner for row in rows],
        "worst": ["forfeit" if r.forfeits else _score(r.worst, r.worst_interval) for r in rows],
        "mean": [_score(row.mean, row.mean_interval) for row in rows],
        "bound used": [text.share(row.bound_used) for row in rows],
        "growth": ["-" if row.growth is None else f"T^{row.growth:z.2f}" for row in rows],
        "worst against": [row.worst_adversary or "-" for row in rows],
    }
    if all(row.growth is None for row in rows):
        del columns["growth"]
    notes = [
        "No range is known, so a score is the rank within a cell, and the mean decides."
        if board.by_ranks
        else "A score is regret divided by the range and by √(T ln N / 2). Lower is better."
    ]
    if any(row.mean_interval is not None for row in rows):
        notes.append("± is a 95% interval over the seeds; = marks a tie that more seeds may break.")
    if None in ranks:
        notes.append(
            "A learner without a rank did not play the games that the others are ranked on."
        )
    notes.extend(_missed_games(board, feedback))
    past_bound = set(board.broken_bounds)
    if broken := [row.learner for row in rows if row.learner in past_bound]:
        notes.append(f"Regret went past the declared bound of {', '.join(broken)}.")
    if any((row.bound_used or 0) > 1.005 and row.learner not in past_bound for row in rows):
        notes.append("A random learner's share can pass 100% by luck: more seeds would tell.")
    align = "><" + ">" * (len(columns) - 3) + "<"
    title = f"Learners, by regret {measured_by(board)}{suffix}"
    lines = list(zip(*columns.values(), strict=True))
    return TextTable(title, [*columns], lines, align, notes, keys=2, best=_firsts(ranks, board))


def worst_cells(board: Leaderboard) -> dict[tuple[str, str], CellRow]:
    """By learner and adversary, the cell of the size at which the learner did worst."""
    pairings = defaultdict(list)
    for cell in board.cells:
        pairings[cell.learner, cell.adversary].append(cell)
    return {pairing: _worst(board, cells) for pairing, cells in pairings.items()}


def _worst(board: Leaderboard, cells: list[CellRow]) -> CellRow:
    """A forfeit at any size is worse than any score."""
    played = [cell for cell in cells if cell.status == "ok"]
    if not played or any(cell.status == "forfeit" for cell in cells):
        return min(cells, key=lambda cell: cell.status)
    return max(played, key=board.shown)


def _matrix(board: Leaderboard, feedback: str, suffix: str) -> TextTable:
    cells = worst_cells(board)
    adversaries = list(dict.fromkeys(cell.adversary for cell in board.cells))

    def entry(worst: CellRow) -> str:
        if worst.status != "ok":
            return worst.status
        value = f"{worst.regret:.6g}" if board.by_ranks else _score(worst.score)
        return value + ("" if worst.ranked else "*")

    learners = [row.learner for row in board if row.feedback == feedback]
    rows = [[name, *(entry(cells[name, other]) for other in adversaries)] for name in learners]
    starred = any(shown.endswith("*") for row in rows for shown in row[1:])
    what = "Mean regret" if board.by_ranks else "Scores"
    notes = []
    if starred and board.by_ranks:
        notes.append("* Not ranked on, because the learner is listed apart or forfeited.")
    elif starred:
        notes.append("* Not ranked on, because no range is known for it.")
    title = f"{what} by adversary, at the worst size{suffix}"
    best = set()
    for column, other in enumerate(adversaries, 1):
        counted = [cells[name, other] for name in learners if cells[name, other].ranked]
        least = entry(min(counted, key=board.shown)) if counted else None
        best |= {(at, column) for at, row in enumerate(rows) if row[column] == least}
    return TextTable(title, ["learner", *adversaries], rows, "<>", notes, best=best)


def _adversaries(board: Leaderboard, feedback: str, suffix: str) -> TextTable:
    own = [row for row in board.adversaries if row.feedback == feedback]
    rows = [
        [
            place,
            f"{row.adversary} †" if row.looks_inside else row.adversary,
            "forfeit" if row.forfeits else _score(row.least, row.least_interval),
            _score(row.mean, row.mean_interval),
        ]
        for row, place in zip(own, _places([row.rank for row in own]), strict=True)
    ]
    notes = []
    if any(row.looks_inside for row in own):
        notes.append("† Looks inside the learner.")
    if any(row.rank is None for row in own):
        notes.append("An adversary without a rank did not play every ranked learner.")
    what = "their rank in the regret" if board.by_ranks else "the score"
    title = f"Adversaries, by {what} that they force on every learner{suffix}"
    return TextTable(title, ["rank", "adversary", "least", "mean"], rows, "><>", notes, keys=2)


def _cells(board: Leaderboard) -> TextTable:
    rows = [
        [
            name_of(cell),
            cell.adversary,
            f"{cell.experts:,}",
            f"{cell.rounds:,}",
            cell.status if cell.regret is None else f"{cell.regret:z.6f}",
            "" if cell.regret_interval is None else f"{cell.regret_interval:.3g}",
            "-" if cell.bound is None else f"{cell.bound:.6g}",
            *(text.number(cell.metrics.get(name)) for name in board.metrics),
        ]
        for cell in board.cells
    ]
    header = ["learner", "adversary", "experts", "rounds", "regret", "±", "bound", *board.metrics]
    return TextTable(f"Mean regret {measured_by(board)}", header, rows, "<<>", keys=4)


def setbacks(results: Results) -> list[tuple[GameRecord, int]]:
    """The first forfeit or skip of each player and cause, with the number of games like it."""
    return [(games[0], len(games)) for games in by_cause(results.setbacks)]


def describe_setbacks(results: Results) -> list[str]:
    messages = []
    for game, games in setbacks(results):
        # A stored reason has the player's name, which outlives its label.
        label = getattr(game, game.blame) if game.blame in ("learner", "adversary") else ""
        reason = game.reason if label in game.reason else f"{label}: {game.reason}"
        if game.status == "skipped":
            messages.append(f"Skipped {count(games, 'game')}: {reason}")
        else:
            heading = "1 forfeit" if games == 1 else f"{count(games, 'forfeit')}, the first"
            messages.append(f"{heading}: {reason}\nReplay it: {results.replay_command(game)}")
    return messages
