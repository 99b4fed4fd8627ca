"""A job's games, as arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from arena.tournament.store.records import Cell, StoredGames

Step = tuple[Cell, int]  # a cell and a seed
Seeds = dict[Cell, np.ndarray]  # in rising order


@attrs.frozen(eq=False)
class Steps(Sequence[Step]):
    """In the order of their seeds. An index may also be a slice or an array."""

    cells: list[Cell]
    owners: np.ndarray  # the place of each one's cell
    seeds: np.ndarray

    @classmethod
    def of_cells(cls, seeds: Mapping[Cell, Sequence[int] | np.ndarray]) -> "Steps":
        owners = np.repeat(np.arange(len(seeds)), [len(own) for own in seeds.values()])
        joined = np.concatenate([*seeds.values()])
        order = joined.argsort(kind="stable")
        return cls([*seeds], owners[order], joined[order])

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Steps":
        if isinstance(steps, Steps):
            return steps
        places: dict[Cell, int] = {}
        owners = [places.setdefault(cell, len(places)) for cell, _ in steps]
        return cls([*places], np.array(owners, int), np.array([seed for _, seed in steps], int))

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int):
            return self.cells[self.owners[index]], int(self.seeds[index])
        owners = self.owners[index]
        present = np.flatnonzero(np.bincount(owners))
        cells = [self.cells[at] for at in present.tolist()]
        return Steps(cells, present.searchsorted(owners), self.seeds[index])

    def __iter__(self) -> Iterator[Step]:
        owners = (self.cells[at] for at in self.owners.tolist())
        return zip(owners, self.seeds.tolist(), strict=True)

    def by_cell(self) -> Seeds:
        return {cell: self.seeds[places] for cell, places in self._places().items()}

    def _places(self) -> dict[Cell, np.ndarray]:
        ends = np.bincount(self.owners).cumsum()
        parts = np.split(self.owners.argsort(kind="stable"), ends[:-1])
        return dict(zip(self.cells, parts, strict=True))

    def seed_ends(self) -> np.ndarray:
        """The place after the last game of each seed."""
        return np.append(np.flatnonzero(self.seeds[1:] != self.seeds[:-1]) + 1, len(self))

    def places_without(self, outcomes: Iterable[StoredGames]) -> np.ndarray:
        """Of those that are none of these games, which must all be among them."""
        places = {cell.key: own for cell, own in self._places().items()}
        seeds = {key: self.seeds[own] for key, own in places.items()}
        is_left = np.ones(len(self), bool)
        for games in outcomes:
            start = seeds[games.cell].searchsorted(games.seed)
            is_left[places[games.cell][start : start + games.games]] = False
        return np.flatnonzero(is_left)
