"""The part of `arena play` that runs in a worker."""

from arena.cli import output
from arena.cli.requests import Announcement, PlayRequest
from arena.errors import Forfeit
from arena.game.bounds import Guarantee, Measurement
from arena.game.comparators import CheckedComparator
from arena.game.history import History
from arena.game.match import Match
from arena.game.play import make_match, make_setting
from arena.game.roles import ENGINE, ROLES
from arena.players.registry import Registry
from arena.players.theorems import BOUND, theorems_of
from arena.report import text
from arena.report.charts import check_plot_path, save
from arena.wording import count
from arena.workers.child import Parent

_SHORT_GAME = 2**15  # losses; in a longer one, a theorem takes far more time than the game


def play_and_show(parent: Parent, request: PlayRequest) -> None:
    if request.plot:
        check_plot_path(request.plot)
    registry = Registry(request.plugins)
    against = CheckedComparator.find(registry, request.against)
    setting = make_setting(registry, *request.setting)
    match = make_match(registry, *request.match, setting)
    names = {role: str(match.player(role)) for role in ROLES[1:]}
    parent.send("game", Announcement(names, match.rounds, match.command()))
    try:
        if match.is_dealt and match.adversary.origins:
            parent.allow_dealing(match.dealing_seconds(parent.options))
        history = match.play(parent.options)
    except Forfeit as forfeit:
        raise Forfeit(f"{forfeit}\nReplay it: {match.command()}") from None
    parent.options.show_turn(ENGINE)
    for note in match.notes():
        output.note(note)
    if request.json:
        _show_json(match, history, against)
    else:
        _show_text(match, history, against)
    if isinstance(history.guarantee, Guarantee):
        _explain_missing_bound(history.guarantee, match.rounds, against)
    if request.plot:
        chart = history.plot()
        with parent.off_the_clock():
            save(chart, request.plot)


def _show_json(match: Match, history: History, against: CheckedComparator) -> None:
    output.show_json(
        {
            "learner": history.learner,
            "adversary": history.adversary,
            "experts": match.experts,
            "rounds": match.rounds,
            "seed": match.seed,
            "delay": match.setting.delay,
            "loss": history.loss,
            "against": str(against),
            "regret": against.regret(history),
            "bound": history.bound_against(against.player),
            "theorems": {
                name: one._asdict() | {"used": one.share}
                for name, one in _theorems(match, history).items()
            },
            "final_weights": history.weights[-1],
        }
    )


def _show_text(match: Match, history: History, against: CheckedComparator) -> None:
    regret, bound = against.regret(history), history.bound_against(against.player)
    size = f"{count(match.experts, 'expert')}, {count(match.rounds, 'round')}"
    if match.is_random:
        size += f", seed {match.seed}"
    if match.setting.delay:
        size += f", delay {match.setting.delay:,}"
    verdict = "none" if bound is None else text.number(bound)
    if bound is not None and match.learner.is_random:
        verdict += ", on the mean over seeds"  # so one game uses no share of it
    elif bound and regret is not None:
        verdict += f" ({regret / bound:.1%} used)"
    shown = "undefined" if regret is None else text.number(regret)
    output.show(f"{history.learner} against {history.adversary}: {size}")
    output.show(f"  total loss  {text.number(history.loss)}")
    output.show(f"  regret      {shown} against {against.description}")
    output.show(f"  bound       {verdict}")
    for name, one in _theorems(match, history).items():
        if match.learner.is_random:
            output.show(f"  theorem     {name} is about the mean over seeds. In this game, {one}")
        elif one.excess > 0:
            output.show(f"  theorem     {name} is BROKEN: {one}")
        else:
            output.show(f"  theorem     {name}: {text.share(one.share)} used, {one.place}")


def _theorems(match: Match, history: History) -> dict[str, Measurement]:
    """`bound` has a line of its own, so it is here only if it is broken in some round."""
    is_short, found = match.experts * match.rounds <= _SHORT_GAME, {}
    for name, *_ in theorems_of(match.learner.cls):
        if not (is_short or (match.learner.origins and name != BOUND)):
            continue
        try:
            one = history.theorem(name)
        except Forfeit as error:
            output.note(f"The theorem {name} is not used: {error}")
            continue
        if one and (name != BOUND or one.excess > 0):
            found[name] = one
    return found


def _explain_missing_bound(guarantee: Guarantee, rounds: int, against: CheckedComparator) -> None:
    if refusal := guarantee.refusal(rounds, against):
        output.note(f"The bound of {guarantee.name} is not used: {refusal}")
    elif guarantee.draws_are_seen and guarantee.scale and hasattr(guarantee.learner, "bound"):
        output.note("A random learner's bound holds only against losses that are fixed in advance.")
