"""Read a user's table. The reader, and Arrow with it, is imported only when it is first needed."""

from typing import Any

from arena.tables.files import fetched
from arena.tables.schema import Schema
from arena.tables.table import Table


def read_table(
    source: object,
    *,
    schema: Schema | None = None,
    outcomes: object = None,
    loss: object = None,
    header: bool | None = True,
    keep_derived: bool = False,
    exact_times: bool = False,
    **options: Any,
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file, or a pandas or polars frame, and return a `Table`.

    `options` are the fields of `Schema`. What they leave open is taken from `schema`, that of an
    earlier table, or else inferred and told in `notes`. What stays in doubt raises `BadInput`.
    `outcomes` is another file or frame, which holds the target. `loss` is the class of the loss to
    be played. With `header=None` the row of names is optional. `keep_derived` keeps the rows and
    columns that only their numbers make look like totals, means or counts. `exact_times` says that
    the dates matter, and not just their order.
    """
    today, source = Schema.from_data(options), fetched(source)
    from arena.tables.grid.load import load

    reading = load(source, today, schema or Schema(), needs_names=bool(header))
    del source  # a file's bytes take as much memory as its numbers will
    from arena.tables.roles.steps import read_forecasts

    is_exact = exact_times or schema is not None or outcomes is not None
    return read_forecasts(reading, today, outcomes, loss, is_exact, keep_derived)


def read_outcomes(source: object, schema: Schema, loss: object = None, **options: Any) -> Table:
    """The outcomes for a table that was read by `schema`, with their times and series."""
    from arena.tables.roles.steps import outcomes_in

    return outcomes_in(source, schema.updated(Schema.from_data(options)))
