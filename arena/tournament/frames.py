"""A run's games and curves as pandas or polars frames."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from arena.errors import BadInput
from arena.game.summaries import LAST
from arena.players.writing import code
from arena.tournament.entrants import Entrant
from arena.tournament.store.records import Cell, GameRecord

if TYPE_CHECKING:
    import pyarrow as pa

Entrants = Mapping[str, Mapping[str, Entrant]]  # by kind and label


class Curves(NamedTuple):
    cell: Cell
    games: list[GameRecord]
    checkpoints: np.ndarray
    points: np.ndarray  # as `Results.curves` gives them


def of_games(
    games: Mapping[Cell, list[GameRecord]], entrants: Entrants, metrics: Iterable[str], library: str
) -> Any:
    as_frame = _converter(library)
    import pyarrow as pa

    cells, rows = list(games), [game for own in games.values() for game in own]
    owners = np.repeat(np.arange(len(cells)), [len(own) for own in games.values()])
    columns = _settings(cells, owners, entrants)
    columns["seed"] = pa.array([game.seed for game in rows], pa.int64())
    columns["regret"] = _numbers(game.regret for game in rows)
    columns["loss"] = _numbers(game.loss for game in rows)
    columns["bound"] = _numbers(cell.bound for cell in cells).take(owners)
    outcome = {
        field: pa.array([getattr(game, field) for game in rows], pa.string())
        for field in ("status", "blame", "reason")
    }
    for name in metrics:
        is_taken = name in columns or name in outcome or name.startswith(("metric:", "theorem:"))
        values = _numbers(game.metrics.get(name) for game in rows)
        columns[f"metric:{name}" if is_taken else name] = values
    for name in dict.fromkeys(name for game in rows for name in game.theorems):
        measured = (game.theorems.get(name) for game in rows)
        columns[f"theorem:{name}"] = _numbers(one.share if one else None for one in measured)
    return as_frame(pa.table(columns | outcome))


def of_curves(curves: Iterable[Curves], entrants: Entrants, library: str) -> Any:
    as_frame = _converter(library)
    import pyarrow as pa

    cells, parts = [], dict[str, list[np.ndarray]](seed=[], round=[], regret=[], bound=[])
    for cell, games, checkpoints, points in curves:
        cells.append(cell)
        seeds = np.array([game.seed for game in games if game.status == "ok"], np.int64)
        bounds = np.array(cell.bound_curve or [None] * len(checkpoints), float)
        parts["seed"].append(np.repeat(seeds, len(checkpoints)))
        parts["round"].append(np.tile(checkpoints, len(seeds)))
        parts["regret"].append(points[:, LAST].ravel())
        parts["bound"].append(np.tile(bounds, len(seeds)))
    owners = np.repeat(np.arange(len(cells)), [len(own) for own in parts["seed"]])
    columns = {name: pa.array(np.concatenate(own), from_pandas=True) for name, own in parts.items()}
    return as_frame(pa.table(_settings(cells, owners, entrants) | columns))


def _converter(library: str) -> Callable[["pa.Table"], Any]:
    if library not in ("pandas", "polars"):
        raise BadInput(f'a frame\'s library is "pandas" or "polars", not {library!r}')
    try:
        module = importlib.import_module(library)
    except ModuleNotFoundError as error:
        other = "polars" if library == "pandas" else "pandas"
        raise ModuleNotFoundError(
            f'this frame needs {library}: run `pip install {library}`, or ask for "{other}"',
            name=library,
        ) from error
    return module.from_arrow if library == "polars" else lambda table: table.to_pandas()


def _settings(cells: Sequence[Cell], owners: np.ndarray, entrants: Entrants) -> dict[str, Any]:
    """The columns that a cell decides. `owners` has the place of each row's cell."""
    import pyarrow as pa

    columns = {field: pa.array([getattr(c, field) for c in cells]) for field in Cell._fields[:4]}
    for kind, side in entrants.items():
        places = {label: at for at, label in enumerate(side)}
        players = [places[getattr(cell, kind)] for cell in cells]
        columns[f"{kind}_family"] = pa.array([one.family for one in side.values()]).take(players)
        for name in dict.fromkeys(name for one in side.values() for name in one.parameters):
            values = [one.parameters.get(name) for one in side.values()]
            columns[f"{kind}.{name}"] = _parameter_column(values).take(players)
    return {name: column.take(owners) for name, column in columns.items()}


def _parameter_column(values: list[Any]) -> "pa.Array":
    """Values that no one type can hold, such as numbers beside text, become text."""
    import pyarrow as pa

    if all(value is None for value in values):
        return _numbers(values)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array([v if v is None or isinstance(v, str) else code(v) for v in values])


def _numbers(values: Iterable[float | None]) -> "pa.Array":
    import pyarrow as pa

    return pa.array(list(values), pa.float64())
