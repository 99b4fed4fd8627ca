import functools
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import (
    Json,
    OutcomeRange,
    Plot,
    Plugins,
    option,
    parse_range,
    repeated,
    whole,
)
from arena.cli.reading import Reading
from arena.errors import BadInput
from arena.report.charts import check_plot_path, plot_forecast, save
from arena.report.charts.files import check_writable

if TYPE_CHECKING:
    from arena.forecasting.result import Result

_daily = functools.partial(option, group="A daily job")
_timing = functools.partial(option, group="When an outcome is known")


def command(
    file: Annotated[Path, Parameter(help="A row for each round, and a column for each expert.")],
    /,
    *,
    reading: Reading = Reading(),  # noqa: B008
    learners: Annotated[
        tuple[str, ...],
        option(
            "NAME", "The learner: auto unless given. Repeat it to rank several.", name="--learner"
        ),
    ] = (),
    loss: Annotated[str | None, option("NAME", "The loss: square unless given.")] = None,
    gradient: Annotated[
        bool | None,
        Parameter(
            negative="--no-gradient",
            help="Compete with the best mixture (the default), or only with the best expert.",
        ),
    ] = None,
    outcome_range: OutcomeRange = None,
    seed: Annotated[int | None, whole("SEED", "The seed, for a learner that is random.")] = None,
    interval: Annotated[
        float | None,
        option("PERCENT", "Add an interval that should cover this share of outcomes, as in 90."),
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "Write the forecasts and weights, as CSV or .parquet.")
    ] = None,
    plugins: Plugins = (),
    plot: Plot = None,
    plot_only: Annotated[
        tuple[str, ...], repeated("KEY=VALUE", "The series, horizon or quantile to draw.")
    ] = (),
    json: Json = False,
    delay: Annotated[
        str | None, _timing("SPAN", "So long after its time: 30h, 7d, or a number of times.")
    ] = None,
    batch: Annotated[
        str | None, _timing("PERIOD", "Each day, week or month is issued at its start.")
    ] = None,
    state: Annotated[
        Path | None, _daily("FILE", "Go on from this state of a job, and update it.")
    ] = None,
    allow_revisions: Annotated[bool, _daily("", "Learn from forecasts that were revised.")] = False,
    new_rows: Annotated[
        bool, _daily("", "Take every row as new, where the keys cannot tell.")
    ] = False,
    allow_repeats: Annotated[
        bool, _daily("", "With --new-rows: also if the same rows came before.")
    ] = False,
) -> None:
    """Combine the forecasts in a CSV, Excel or Parquet file."""
    from arena.forecasting.job import carry_out
    from arena.forecasting.request import Request
    from arena.players.registry import Registry

    options = reading.options()
    inputs = [file, *plugins, *([Path(options["outcomes"])] if "outcomes" in options else [])]
    _check_paths(inputs, {"--out": out, "--state": state, "--plot": plot})
    if plot:
        check_plot_path(plot)
    if plot_only and not (plot and all("=" in pair for pair in plot_only)):
        raise BadInput("--plot-only goes with --plot FILE, and takes a pair such as horizon=1")
    bounds = None if outcome_range is None else parse_range(outcome_range, None)
    request = Request(
        table=file,
        reading=options,
        registry=Registry(plugins),
        learners=learners,
        choices={"loss": loss, "gradient": gradient, "seed": seed, "outcome_range": bounds},
        delay=delay,
        batch=batch,
        interval=interval,
        out=out,
        needs_weights=bool(out or plot),
        state=state,
        allow_revisions=allow_revisions,
        new_rows=new_rows,
        allow_repeats=allow_repeats,
    )
    summary: dict[str, Any] = {}
    notes_on_chart: list[str] = []

    def report(result: "Result") -> None:
        summary.update(result.as_json(result.best_mixture()))
        if plot:
            notes_on_chart.extend(_draw(result, summary, plot, plot_only))

    notes = carry_out(request, report).notes
    from arena.report import forecasts, text

    for note in [*notes, *notes_on_chart]:
        output.note(text.printable(note))
    if json:
        output.show_json(summary)
    else:
        output.show(forecasts.describe(summary))


def _draw(
    result: "Result", summary: dict[str, Any], path: Path, only: tuple[str, ...]
) -> list[str]:
    """Return the notes."""
    excerpt = result.excerpt(dict(pair.split("=", 1) for pair in only))
    if excerpt is None:
        return ["The job holds no rows yet, so no chart was drawn."]
    save(plot_forecast(excerpt, summary), path)
    if only or not excerpt.which:
        return []
    return [
        f"The chart shows {excerpt.which}, and the regret over all the rows. "
        "--plot-only KEY=VALUE chooses other rows."
    ]


def _check_paths(read: list[Path], written: dict[str, Path | None]) -> None:
    named = [(flag, path) for flag, path in written.items() if path]
    for (flag, path), (other, there) in itertools.product(
        named, [*named, *(("", p) for p in read)]
    ):
        both_exist = path.exists() and there.exists()
        same = path.samefile(there) if both_exist else path.resolve() == there.resolve()
        if same and flag != other:
            raise BadInput(f"{flag} would overwrite {other or 'the input'} {there}: rename it")
    out = written["--out"]
    if out and out.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json"):
        raise BadInput(
            f"--out writes CSV or Parquet. Spreadsheets open CSV: name it {out.stem}.csv"
        )
    for _, path in named:
        check_writable(path)
