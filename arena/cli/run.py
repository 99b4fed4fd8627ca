import contextlib
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import (
    Against,
    Json,
    Loss,
    LossRange,
    OutcomeRange,
    Plugins,
    option,
    parse_range,
    parse_whole,
    repeated,
    whole,
)
from arena.cli.show import Cells, Format, chosen_format, show_results
from arena.errors import BadInput
from arena.players.registry import Registry
from arena.portability import quote
from arena.wording import count, fold


def command(
    source: Annotated[
        str | None,
        Parameter(
            help="A TOML file, or a shipped tournament from `arena list`: lectures unless given. "
            "Options override its keys. The players in --plugin files join a shipped tournament."
        ),
    ] = None,
    /,
    *,
    learners: Annotated[
        tuple[str, ...], repeated("NAME", "A learner, or LABEL=NAME.", name="--learner")
    ] = (),
    adversaries: Annotated[
        tuple[str, ...], repeated("NAME", "An adversary, or LABEL=NAME.", name="--adversary")
    ] = (),
    experts: Annotated[tuple[str, ...], option("N,N", "The numbers of experts, as in 2,10.")] = (),
    rounds: Annotated[
        tuple[str, ...], option("T,T", "The numbers of rounds, as in 100,1000.")
    ] = (),
    seeds: Annotated[
        int | None, whole("COUNT", "How many games each random pairing plays.")
    ] = None,
    seed: Annotated[
        int | None, whole("SEED", "Change it for other random draws: 0 unless given.")
    ] = None,
    record: Annotated[
        str | None, option("WHAT", "Store every round (full), or only regret curves (summary).")
    ] = None,
    loss_range: LossRange = None,
    loss: Loss = None,
    gradient: Annotated[
        bool | None, Parameter(help="Feed learners the loss's gradient.", negative="--no-gradient")
    ] = None,
    outcome_range: OutcomeRange = None,
    delay: Annotated[int | None, whole("ROUNDS", "How late feedback reaches learners.")] = None,
    against: Against = None,
    metrics: Annotated[
        tuple[str, ...],
        repeated(
            "FILE.py:FUNCTION", "Compute this function of each game's history.", name="--metric"
        ),
    ] = (),
    theorems: Annotated[
        str | None,
        option(
            "GAMES",
            "Check theorems on all games, or on a sample. The default, auto, samples only the "
            "games of built-in learners.",
        ),
    ] = None,
    plugins: Plugins = (),
    time_limit: Annotated[
        float | None, option("SECONDS", "The limit for one move: 30 unless given.")
    ] = None,
    memory_limit: Annotated[
        float | None, option("GB", "The limit for one worker: 8 unless given.")
    ] = None,
    name: Annotated[
        str | None, option("NAME", "The run's name, for its report and folder.")
    ] = None,
    out: Annotated[
        Path | None, option("FOLDER", "Where to store it: runs/NAME unless given.")
    ] = None,
    workers: Annotated[
        int | None, whole("COUNT", "The most processes to use: one for each core unless given.")
    ] = None,
    cluster: Annotated[str | None, option("ADDRESS", "Play on this dask scheduler.")] = None,
    cells: Cells = False,
    format: Format = None,
    json: Json = False,
) -> int:
    """Play a tournament, and print its leaderboard."""
    options = dict(locals())  # most are named for the key that they override
    from arena.tournament.entrants import split_label
    from arena.tournament.tournament import Tournament, default_folder

    format = chosen_format(format, json)
    if source:
        _refuse_misplaced(source)
    options |= {"experts": _sizes("experts", experts), "rounds": _sizes("rounds", rounds)}
    options |= {key: [*map(split_label, options[key])] for key in ("learners", "adversaries")}
    known = attrs.fields_dict(Tournament)
    keys = {key: options[key] for key in known if options.get(key) not in (None, (), [])}
    ranges = {"loss_range": loss_range, "outcome_range": outcome_range}
    keys |= {key: parse_range(text, None) for key, text in ranges.items() if text is not None}
    if source is None and keys.keys() & {"learners", "adversaries", "loss"}:
        keys.setdefault("name", "tournament")
    tournament = Tournament.from_file(source or "lectures", **keys)
    if plugins and not (learners and adversaries) and not Path(source or "").is_file():
        chosen = {"learner": learners, "adversary": adversaries}
        entries = Registry(plugins).entries
        tournament = tournament.joined_by(e for e in entries if e.file and not chosen.get(e.kind))
    results = tournament.run(out, workers, cluster)
    show_results(results, format, cells)
    folder = quote((out or default_folder(tournament)).as_posix())
    earlier = ""
    if results.number > 1:
        earlier = f" Earlier runs there are kept: this is run {results.number}."
    output.note(f"\nPlayed {count(results.played, 'new game')}, stored in {folder}.{earlier}")
    output.note(f"For charts: arena report {folder}")
    skipped = sum(game.status == "skipped" for game in results.setbacks)
    if skipped and skipped == len(results.games):
        raise BadInput("every game was skipped")
    has_forfeits = skipped < len(results.setbacks)
    return int(has_forfeits or bool(results.metric_failures))


def _sizes(name: str, given: tuple[str, ...]) -> tuple[int, ...]:
    words = [word.strip() for text in given for word in text.split(",")]
    with contextlib.suppress(BadInput):
        if not any(word.startswith("0") for word in words):  # 1,000 is not 1 and 0
            return tuple(map(parse_whole, words))
    raise BadInput(
        f"--{name} takes whole numbers from 1 up, such as 100,1000, not {' '.join(given)}"
    )


def _refuse_misplaced(source: str) -> None:
    """Say what was meant, when the source is plainly something else."""
    if source.lower().endswith(".py"):
        raise BadInput(f"{source} is a plugin. Write: arena run --plugin {quote(source)}")
    if Path(source).is_file():
        return
    if source[:1].isdecimal():
        raise BadInput(f"run did not expect {source}. Join sizes with commas: --experts 2,10")
    for entry in sorted(Registry().entries, key=lambda entry: entry.kind == "comparator"):
        if fold(entry.name) == fold(source.partition("(")[0]):
            flag = "against" if entry.kind == "comparator" else entry.kind
            raise BadInput(f"{source} is no tournament. Put --{flag} before each {entry.kind}.")
