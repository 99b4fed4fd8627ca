"""The rows that a run is made of."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arena.game.bounds import Measurement
from arena.tournament.store.findings import ByName

REAL, WHOLE = np.dtype("<f8"), np.dtype("<u8")
_EVEN_CHECKPOINTS = 100


class Cell(NamedTuple):
    """One learner and one adversary at one size: a game for each seed, or one if none is random."""

    learner: str
    adversary: str
    experts: int
    rounds: int
    key: str = ""  # a hash of everything that decides its results
    is_random: bool = False
    learner_is_random: bool = False
    feedback: str = "full"  # "full" or "bandit"
    looks_inside: bool = False  # whether the adversary copies the learner
    scale: float | None = None  # the width of the range, if there is one
    bound: float | None = None  # against the run's comparator
    bound_curve: tuple[float | None, ...] = ()  # against the best expert, at each checkpoint
    numbers_a_round: int = 0  # how many numbers a full history stores for each round
    expert_names: tuple[str, ...] | None = None
    unplayable: tuple[str, str, str] | None = None  # if it has no games: status, blame and reason
    is_tailored: bool = False  # the adversary fixes its losses in advance, for this learner alone
    has_theorems: bool = False  # whether any theorem but `bound` applies
    judges_all: bool = False  # whether theorems are judged on every game, and not on a sample
    has_early_checkpoints: bool = False  # false in runs of format 1

    @property
    def checkpoints(self) -> np.ndarray:
        return checkpoints(self.rounds, self.has_early_checkpoints)

    def seeds(self, of_the_run: range) -> range:
        return of_the_run if self.is_random else range(1)


class GameRecord(NamedTuple):
    """One game's result. `blame` and `reason` explain a status other than "ok"."""

    learner: str
    adversary: str
    experts: int
    rounds: int
    seed: int
    regret: float | None
    status: str  # "ok", "forfeit" or "skipped"
    loss: float | None = None
    blame: str = ""  # "learner", "adversary", "loss", "comparator" or "engine"
    reason: str = ""
    metrics: ByName[float | None] = ByName()  # None where one failed or is undefined
    theorems: ByName[Measurement | None] = ByName()  # empty unless the game was judged


class StoredGames(NamedTuple):
    """A row of the index: games of one cell, with consecutive seeds, that differ only in numbers.

    Each column of bytes has the same count of `REAL` or `WHOLE` numbers for each game, or none.
    """

    cell: str
    seed: int  # the first
    games: int
    status: str
    blame: str = ""
    reason: str = ""  # for a game that is ok: why the learner's bound was refused, if it was
    limits: str = ""  # set when a limit ended the game, so that other limits try it again
    retry: bool = False  # the cause may lie in the machine, so the next run tries it again
    signature: str = ""  # of its players, on the first game of a cell that a worker plays
    findings: str = ""  # as `Findings` writes them
    folder: str = ""
    checked: str = ""  # the arrays and tables that have `checksums`, as in "curves paid"
    regrets: bytes = b""
    losses: bytes = b""
    rows: bytes = b""
    dealt_rows: bytes = b""
    checksums: bytes = b""  # game by game

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.games)

    def among(self, start: int, stop: int) -> "StoredGames":
        """Those of its games whose seeds are in this range, which may be none."""
        first, last = max(start - self.seed, 0), min(stop - self.seed, self.games)
        if (games := max(last - first, 0)) == self.games:
            return self
        widths = {name: len(getattr(self, name)) // self.games for name in _BYTE_COLUMNS}
        parts = {
            name: getattr(self, name)[first * width : (first + games) * width]
            for name, width in widths.items()
        }
        return self._replace(seed=self.seed + first, games=games, **parts)

    def only(self, seed: int) -> "StoredGames":
        return self.among(seed, seed + 1)

    def after(self, seed: int) -> "StoredGames":
        return self.among(seed + 1, self.seed + self.games)

    def checksums_by_name(self) -> dict[str, np.ndarray]:
        table = np.frombuffer(self.checksums, WHOLE).reshape(self.games, -1)
        return dict(zip(self.checked.split(), table.T, strict=True))


_BYTE_COLUMNS = StoredGames._fields[StoredGames._fields.index("regrets") :]


def as_bytes(numbers: ArrayLike, dtype: np.dtype = WHOLE) -> bytes:
    return (np.asarray(numbers, dtype) + 0).astype(dtype).tobytes()  # −0 becomes 0


def consecutive(numbers: np.ndarray, *labels: np.ndarray) -> list[slice]:
    """Cut them wherever one is not 1 more than the last, or has another label."""
    if len(numbers) < 2:
        return [slice(0, 1)] if len(numbers) else []
    is_cut = numbers[1:] != numbers[:-1] + 1
    for own in labels:
        is_cut |= own[1:] != own[:-1]
    cuts = [0, *(np.flatnonzero(is_cut) + 1).tolist(), len(numbers)]
    return [slice(*ends) for ends in itertools.pairwise(cuts)]


@functools.lru_cache(maxsize=64)
def checkpoints(rounds: int, early: bool) -> np.ndarray:
    """The rounds at which a curve is kept: evenly spaced, and ending with the last.

    `early` adds ten to a decade, for a logarithmic axis, until the even ones are as close.
    """
    step = -(-rounds // _EVEN_CHECKPOINTS)
    kept = {*range(step, rounds, step), rounds}
    if early:
        kept |= {round(10 ** (tenth / 10)) for tenth in range(int(10 * math.log10(4 * step)))}
    found = np.array(sorted(one for one in kept if one <= rounds))
    found.flags.writeable = False
    return found
