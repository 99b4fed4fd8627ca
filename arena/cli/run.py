import shlex
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import Json, LossRange, OutcomeRange, Plugins, parse_range
from arena.cli.show import Cells, Format, show_results
from arena.errors import BadInput
from arena.wording import count


def _each(name: str, help: str) -> Parameter:
    return Parameter(name=name, help=f"{help} May be repeated.")


def command(
    source: Annotated[
        str | None, Parameter(help="A TOML file, or a name from `arena list`.")
    ] = None,
    /,
    *,
    learners: Annotated[tuple[str, ...], _each("--learner", "A learner to field.")] = (),
    adversaries: Annotated[tuple[str, ...], _each("--adversary", "An adversary to field.")] = (),
    experts: Annotated[tuple[str, ...], _each("--experts", "Such as 2,10.")] = (),
    rounds: Annotated[tuple[str, ...], _each("--rounds", "Such as 100,1000.")] = (),
    seeds: Annotated[int | None, Parameter(help="Games for each random pairing.")] = None,
    seed: Annotated[int | None, Parameter(help="The master seed.")] = None,
    record: Annotated[str | None, Parameter(help="full, or summary for curves alone.")] = None,
    loss_range: LossRange = None,
    loss: Annotated[str | None, Parameter(help="Play forecasts under this loss.")] = None,
    gradient: Annotated[
        bool | None, Parameter(help="Feed learners the gradient.", negative="--no-gradient")
    ] = None,
    outcome_range: OutcomeRange = None,
    against: Annotated[str | None, Parameter(help="expert, mixture, shifting(3), swap, …")] = None,
    plugins: Plugins = (),
    time_limit: Annotated[float | None, Parameter(help="Seconds for one move: 30.")] = None,
    memory_limit: Annotated[float | None, Parameter(help="Gigabytes for one worker: 8.")] = None,
    out: Annotated[Path | None, Parameter(help="Where to store it: runs/NAME.")] = None,
    workers: Annotated[int | None, Parameter(help="Processes: one for each core.")] = None,
    cluster: Annotated[str | None, Parameter(help="A dask scheduler's address.")] = None,
    cells: Cells = False,
    format: Format = "text",
    json: Json = False,
) -> int:
    """Play a tournament, and print its leaderboard. Flags override the file's keys.

    With no source it plays `lectures`. Players from --plugin files join a shipped tournament.
    """
    from arena.players.registry import Registry
    from arena.report.leaderboards import format_named
    from arena.tournament.tournament import Tournament

    format = format_named("json" if json else format)
    flags: dict[str, Any] = {
        **{"learners": learners, "adversaries": adversaries, "plugins": plugins},
        **{"experts": _sizes("experts", experts), "rounds": _sizes("rounds", rounds)},
        **{"seeds": seeds, "seed": seed, "record": record, "against": against},
        **{
            "loss": loss,
            "gradient": gradient,
            "time_limit": time_limit,
            "memory_limit": memory_limit,
        },
    }
    keys = {key: value for key, value in flags.items() if value not in (None, ())}
    ranges = {"loss_range": loss_range, "outcome_range": outcome_range}
    keys |= {key: parse_range(text, None) for key, text in ranges.items() if text is not None}
    if source is None and keys.keys() & {"learners", "adversaries", "loss"}:
        keys["name"] = "tournament"
    tournament = Tournament.from_file(source or "lectures", **keys)
    if plugins and not Path(source or "").is_file():
        chosen = {"learner": learners, "adversary": adversaries}
        entries = Registry(plugins).entries
        tournament = tournament.joined_by(e for e in entries if e.file and not chosen.get(e.kind))
    results = tournament.run(out, workers, cluster)
    show_results(results, format, cells)
    folder = shlex.quote(str(out or Path("runs", tournament.name)))
    earlier = f" Earlier runs there are kept: this is run {results.number}." * (results.number > 1)
    output.note(f"\nPlayed {count(results.played, 'new game')}, stored in {folder}.{earlier}")
    output.note(f"For charts: arena report {folder}")
    if all(game.status == "skipped" for game in results.games):
        raise BadInput("every game was skipped")
    return int(any(game.status == "forfeit" for game in results.games))


def _sizes(name: str, given: tuple[str, ...]) -> tuple[int, ...]:
    words = [word.strip() for text in given for word in text.split(",")]
    if not all(word.isdecimal() and word[0] != "0" and len(word) < 30 for word in words):
        raise BadInput(
            f"--{name} takes whole numbers from 1 up, such as 100,1000, not {' '.join(given)}"
        )
    return tuple(map(int, words))
