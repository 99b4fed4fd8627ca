"""Plays a table from a file."""

import functools
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import arena


def read_once(file: str, **options: Any) -> Any:
    """Read a table, unless this process has already read it and it has not changed since."""
    try:
        about = Path(file).stat()
        # A small file is quick to hash, and may be rewritten within one tick of the clock.
        content = hash(Path(file).read_bytes()) if about.st_size < 2**20 else 0
        stamp = about.st_ino, about.st_mtime_ns, content
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    return _read(file, stamp, **options)


@functools.lru_cache(maxsize=4)
def _read(file: str, stamp: tuple[int, ...], **options: Any) -> Any:
    try:
        table = arena.read_table(file, **options)
    except arena.BadInput as error:  # the reader suggests flags, and here they are parameters
        hint = " For a player, write such an option among its parameters, and columns= for experts."
        message = str(error)
        if "--" in message:
            message += hint
        raise ValueError(message) from None
    if not len(table):
        raise ValueError(f"{file} has no rows")
    return table


# A game has one series, so it takes no option that names a further key.
_NO_PARAMETERS = ("target", "by", "issued", "horizon", "quantile", "output_type", "given")
_OPTIONS = {
    "columns" if name == "experts" else name: name  # `experts` is the size of a game
    for name in attrs.fields_dict(arena.Schema)
    if name not in _NO_PARAMETERS
}
ReadingOptions: Any = attrs.make_class(
    "ReadingOptions", {name: attrs.field(default=None, kw_only=True) for name in _OPTIONS}, eq=False
)


def reading_options(player: object) -> dict[str, Any]:
    """The parameters that a player has from `ReadingOptions`, as keywords of `read_table`."""
    return {option: getattr(player, name) for name, option in _OPTIONS.items()}


@attrs.define(eq=False)
class TableReader(ReadingOptions):
    """Takes the options of `read_table` as parameters, to settle what a file leaves in doubt."""

    rows: Any = attrs.field(init=False)  # the table, as it was read

    def read(self, file: str, target: str | None = None, loss: type | None = None) -> None:
        self.rows = read_once(file, target=target, loss=loss, **reading_options(self))
        if self.rows.is_keyed:
            keys = ", ".join(key.name for key in self.rows.keys if key is not self.rows.time)
            raise ValueError(
                f"{file} has several series, issues or levels ({keys}), and a game has one. Use "
                "`arena forecast`, or leave those columns out with ignore=."
            )

    @property
    def notes(self) -> tuple[str, ...]:
        return self.rows.notes

    @property
    def times(self) -> np.ndarray | None:
        """Each round's time, or None if there is no such column. Equal neighbours are one time."""
        if self.rows.instants is not None:
            return self.rows.instants
        if self.rows.times is None:
            return None
        # Letter case and spacing do not tell labels apart.
        return np.array([" ".join(label.split()).casefold() for label in self.rows.times])


@attrs.define(eq=False)
class Replay(TableReader):
    """Plays the losses in a CSV or Excel file, with a column for each expert and a row a round.

    The game takes its size from the file. With `unit_losses=True` its losses are in [0, 1], and
    are stretched to the game's range. The other parameters settle what a file leaves in doubt.
    """

    file: str
    loss_range: tuple[float, float] | None
    unit_losses: bool = attrs.field(default=False, kw_only=True)
    dealt: int = attrs.field(init=False, default=0)

    def __attrs_post_init__(self) -> None:
        self.read(self.file)
        losses = self.rows.values
        low, high = (0, 1) if self.unit_losses else self.loss_range or (-1e150, 1e150)
        if not (low <= losses.min() and losses.max() <= high):
            row, expert = np.argwhere(~((losses >= low) & (losses <= high)))[0]
            place, loss = self.rows.place(row, expert), losses[row, expert]
            if np.isnan(loss):
                raise ValueError(f"{place} is blank, and every expert needs a loss in every round")
            fault = f"{place}: the loss {loss:g} in round {row + 1} is outside [{low:g}, {high:g}]."
            if self.unit_losses:
                raise ValueError(f"{fault} Leave out unit_losses=True.")
            raise ValueError(
                f"{fault} Declare the range with loss_range=(low, high) or --loss-range LOW,HIGH, "
                "or declare that there is none."
            )

    @property
    def size(self) -> tuple[int, int]:
        return len(self.rows.names), len(self.rows)

    @property
    def expert_names(self) -> tuple[str, ...]:
        return self.rows.names

    def deal(self, count: int) -> np.ndarray:
        self.dealt += count
        return self.rows.values[self.dealt - count : self.dealt]
