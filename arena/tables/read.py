"""Read a user's table. So far only clean CSV files, with time in the first column."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arena.errors import BadInput
from arena.tables.table import Table
from arena.tables.texts import Texts, from_strings


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    time: str | None = None,
    ignore: Sequence[str] = (),
    experts: Sequence[str] | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = True,
) -> Table:
    try:
        rows = list(csv.reader(Path(path).read_text(encoding or "utf-8-sig").splitlines()))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    named = header or (header is None and any(c.isalpha() for c in "".join(rows[0])))
    names = rows.pop(0) if named else [str(i + 1) for i in range(len(rows[0]))]
    cells = {name: [row[i] for row in rows] for i, name in enumerate(names)}
    time = time or next((name for name in names if name in ("date", "time")), None)
    chosen = experts or [name for name in names if name not in (target, time, *ignore)]
    outcomes = None
    if target:
        if target not in cells:
            raise BadInput(f"{path} has no column {target}.")
        try:
            outcomes = np.array([float(cell or "nan") for cell in cells[target]])
        except ValueError:
            outcomes = np.array(cells[target])
    values = np.array([[float(cell or "nan") for cell in cells[name]] for name in chosen])
    return Table(
        path=str(path),
        names=tuple(chosen),
        values=np.ascontiguousarray(values.T),
        lines=np.arange(len(rows)) + 1 + bool(named),
        target=outcomes,
        target_name=target,
        time_name=time,
        times=Texts(from_strings(cells[time])) if time else None,
        instants=np.array([c.rstrip("Z") for c in cells[time]], "datetime64[us]") if time else None,
    )
