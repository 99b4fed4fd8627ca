from typing import Annotated

from cyclopts import Parameter

from arena.cli import supervised
from arena.cli.options import (
    Against,
    Delay,
    Json,
    Loss,
    LossRange,
    OutcomeRange,
    Plot,
    Plugins,
    TimeLimit,
    parse_range,
    whole,
)
from arena.cli.requests import Announcement, PlayRequest
from arena.errors import Forfeit
from arena.game.roles import ROLES
from arena.tournament.progress import Progress
from arena.workers.failures import WorkerFailure
from arena.workers.status import real_round
from arena.workers.watch import DEFAULT_SECONDS


def command(
    learner: Annotated[str, Parameter(help='A learner from `arena list`, as in "ewa(eta=0.1)".')],
    adversary: Annotated[str, Parameter(help="An adversary from `arena list`, as in greedy.")],
    /,
    *,
    experts: Annotated[
        int | None, whole("N", "The number of experts: 2, unless you or a replayed file set it.")
    ] = None,
    rounds: Annotated[
        int | None, whole("T", "The number of rounds: 1000, unless you or a replayed file set it.")
    ] = None,
    seed: Annotated[int, whole("SEED", "For players that are random: 0 unless given.")] = 0,
    loss_range: LossRange = None,
    loss: Loss = None,
    gradient: Annotated[bool, Parameter(help="Feed the learner the loss's gradient.")] = False,
    outcome_range: OutcomeRange = None,
    delay: Delay = 0,
    against: Against = None,
    plugins: Plugins = (),
    time_limit: TimeLimit = DEFAULT_SECONDS,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Play one game."""
    ranges = parse_range(loss_range, (0, 1)), parse_range(outcome_range, (0, 1))
    request = PlayRequest(
        (learner, adversary, experts, rounds, seed),
        (ranges[0], loss, gradient, ranges[1], delay),
        against or "expert",
        plugins,
        plot,
        json,
    )
    progress, game = Progress(), Announcement({}, 0, "")

    def listen(kind: str, content: object) -> None:
        nonlocal game
        if isinstance(content, Announcement):
            game = content
        elif kind:
            progress.clear()
        elif game.rounds and (played := real_round(worker.status)):
            progress.show(played / game.rounds, f"round {played:,} of {game.rounds:,}")

    try:
        with supervised.started(time_limit) as worker:
            supervised.call(worker, "arena.cli.playing:play_and_show", request, listener=listen)
    except WorkerFailure as failure:
        names = {"learner": learner, "adversary": adversary, "loss": loss} | game.names
        message = failure.blaming(names.get(ROLES[failure.role]) or "a plugin")
        if game.command:
            message += f"\nReplay it: {game.command}"
        raise Forfeit(message) from None
    finally:
        progress.clear()
