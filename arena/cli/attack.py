from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from arena.cli import supervised
from arena.cli.options import Against, Delay, Json, Plot, Plugins, TimeLimit, option, whole
from arena.cli.requests import AttackRequest
from arena.errors import BadInput, Forfeit
from arena.workers.failures import WorkerFailure
from arena.workers.watch import DEFAULT_SECONDS


def command(
    learner: Annotated[str, Parameter(help='A name such as "ewa(eta=0.1)", or a plugin file.')],
    /,
    *,
    experts: Annotated[int, whole("N", "The number of experts: 2 unless given.")] = 2,
    rounds: Annotated[int, whole("T", "The number of rounds: 100 unless given.")] = 100,
    seconds: Annotated[
        float | None, option("SECONDS", "How long to search: 10, unless you give this or --games.")
    ] = None,
    games: Annotated[
        int | None,
        whole("N", "How many games to try. With this limit alone, the search is repeatable."),
    ] = None,
    theorem: Annotated[str | None, option("NAME", "Attack this theorem alone.")] = None,
    against: Against = None,
    objective: Annotated[
        str | None, option("FILE.py:FUNCTION", "Maximise this function of a history.")
    ] = None,
    seed: Annotated[int, whole("SEED", "Change it for another search: 0 unless given.")] = 0,
    delay: Delay = 0,
    out: Annotated[Path | None, option("FILE.csv", "Save the losses in this new file.")] = None,
    plugins: Plugins = (),
    time_limit: TimeLimit = DEFAULT_SECONDS,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """Search for the losses that give a learner the most regret, or break its theorems."""
    aims = theorem, against, objective
    if sum(aim is not None for aim in aims) > 1:
        raise BadInput("give only one of --theorem, --against and --objective")
    request = AttackRequest(
        learner, experts, rounds, delay, seconds, games, seed, *aims, out, plugins, plot, json
    )
    try:
        with supervised.started(time_limit) as worker:
            return supervised.call(worker, "arena.cli.attacking:attack_and_show", request)
    except WorkerFailure as failure:
        raise Forfeit(f"{learner} failed under attack: {failure.details}") from None
