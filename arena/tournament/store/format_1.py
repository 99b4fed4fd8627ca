"""Format 1 has a row for each game, and a checksum for its regrets alone."""

import zlib
from typing import Any

import numpy as np

from arena.game.game import Record
from arena.game.summaries import curve_of
from arena.tournament.store.records import REAL, StoredGames, as_bytes, checkpoints

CHECKED = "crc32"  # in place of an array's name: the checksum is a CRC-32 of the game's curve
_ROUNDING = 1e-7


def upgraded(
    cell: str, seed: int, status: str, regret: float, loss: float, *rest: Any
) -> StoredGames:
    """From a row of its table `games`."""
    blame, reason, limits, retry, folder, row, dealt_row, checksum = rest
    game = StoredGames(cell, seed, 1, status, blame, reason, limits, retry, folder=folder)
    if status != "ok":
        return game
    return game._replace(
        checked=CHECKED,
        regrets=as_bytes(regret, REAL),
        losses=as_bytes(loss, REAL),
        rows=as_bytes(row),
        dealt_rows=as_bytes(dealt_row),
        checksums=as_bytes(checksum),
    )


def are_their_curves(curves: np.ndarray, games: StoredGames) -> bool:
    return as_bytes([zlib.crc32(curve.data) for curve in curves]) == games.checksums


def is_consistent(record: Record, game: StoredGames) -> bool:
    """Whether its other arrays agree with its regrets."""
    curve = curve_of(record["regrets"], checkpoints(len(record["regrets"]), early=False))
    if not are_their_curves(curve[None], game):
        return False
    weights, losses, paid = record["weights"], record["losses"], record["paid"]
    if not (np.isfinite(losses).all() and np.isfinite(paid).all()):
        return "forecasts" in record  # with blanks or infinite losses, sums say little
    tolerance = _ROUNDING * np.abs(losses).max()
    if not np.allclose(weights.sum(axis=1), 1, 0, _ROUNDING):
        return False
    if "forecasts" in record and np.isnan(record["forecasts"]).any():
        return True  # the best expert is then chosen among those that have woken
    regrets = (paid[:, None] - losses).cumsum(axis=0).max(axis=1)
    if not np.allclose(regrets, record["regrets"], _ROUNDING, tolerance):
        return False
    return "forecasts" in record or np.allclose(np.vecdot(weights, losses), paid, 0, tolerance)
