from typing import Annotated

import numpy as np
from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import (
    Against,
    Json,
    Loss,
    LossRange,
    OutcomeRange,
    Plot,
    Plugins,
    parse_range,
    whole,
)
from arena.errors import Forfeit
from arena.game.comparators import Comparator
from arena.game.options import Options
from arena.game.play import make_match, make_setting
from arena.players.registry import Registry
from arena.report import text
from arena.report.charts import check_plot_path, save
from arena.tournament.progress import watching
from arena.wording import count


def command(
    learner: Annotated[str, Parameter(help='From `arena list`, as in "ewa(eta=0.1)".')],
    adversary: Annotated[str, Parameter(help="From `arena list`, as in greedy.")],
    /,
    *,
    experts: Annotated[int | None, whole("N", "2 unless given, or set by a file.")] = None,
    rounds: Annotated[int | None, whole("T", "1000 unless given, or set by a file.")] = None,
    seed: Annotated[int, whole("SEED", "For players that are random: 0 unless given.")] = 0,
    loss_range: LossRange = None,
    loss: Loss = None,
    gradient: Annotated[bool, Parameter(help="Feed the learner the loss's gradient.")] = False,
    outcome_range: OutcomeRange = None,
    against: Against = None,
    plugins: Plugins = (),
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Play one game."""
    if plot:
        check_plot_path(plot)
    against = against or "expert"
    registry, comparator = Registry(plugins), Comparator.parse(against)
    ranges = parse_range(loss_range, (0, 1)), parse_range(outcome_range, (0, 1))
    setting = make_setting(registry, ranges[0], loss, gradient, ranges[1])
    match = make_match(registry, learner, adversary, experts, rounds, seed, setting)
    turn = np.zeros(2, np.int64)
    try:
        with watching(lambda: int(turn[1]), match.rounds):
            history = match.play(Options(turn=turn))
    except Forfeit as forfeit:
        raise Forfeit(f"{forfeit}\nReplay it: {match.command()}") from None
    for note in match.notes():
        output.note(note)
    regret, bound = history.regret_against(against), history.bound_against(against)
    if json:
        sizes = {"experts": match.experts, "rounds": match.rounds, "seed": seed}
        players = {"learner": history.learner, "adversary": history.adversary}
        scores = {
            "loss": history.loss,
            "against": str(comparator),
            "regret": regret,
            "bound": bound,
        }
        output.show_json(players | sizes | scores | {"final_weights": history.weights[-1]})
    else:
        size = f"{count(match.experts, 'expert')}, {count(match.rounds, 'round')}"
        size += f", seed {seed}" * match.is_random
        shown = "undefined" if regret is None else text.number(regret)
        output.show(f"{history.learner} against {history.adversary}: {size}")
        output.show(f"  total loss  {text.number(history.loss)}")
        output.show(f"  regret      {shown} against {comparator.description}")
        used = f" ({regret / bound:.1%} used)" if bound and regret is not None else ""
        mean = ", on the mean" * match.learner.is_random
        output.show(f"  bound       {'none' if bound is None else text.number(bound) + mean}{used}")
    if plot:
        save(history.plot(), plot)
