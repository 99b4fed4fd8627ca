from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import attrs
from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import Json, Plugins, option, repeated, whole
from arena.errors import BadInput
from arena.native.marks import is_compiled
from arena.players.registry import Registry
from arena.testing.targets import kinds_of, players_in
from arena.wording import count

if TYPE_CHECKING:
    from arena.testing.trial import Check, Outcome, Trial


def command(
    *targets: Annotated[str, Parameter(help='Plugin files, or names such as "ewa(eta=0.1)".')],
    effort: Annotated[float, option("X", "Multiplies the games played: 1 unless given.")] = 1,
    only: Annotated[tuple[str, ...], repeated("CHECK", "Run this check.")] = (),
    skip: Annotated[tuple[str, ...], repeated("CHECK", "Leave this check out.")] = (),
    experts: Annotated[int | None, whole("N", "Try only this number of experts.")] = None,
    loss: Annotated[str | None, option("NAME", "The loss for an adversary that forecasts.")] = None,
    plugins: Plugins = (),
    json: Json = False,
) -> int:
    """Test a plugin: is it legal, and is its bound true?"""
    from hypothesis.configuration import set_hypothesis_home_dir

    from arena.native import cache
    from arena.testing.conformance import chosen_checks, open_trial

    if not targets:
        raise BadInput("name a plugin file or a player, as in: arena check my_learner.py")
    set_hypothesis_home_dir(cache.folder() / "hypothesis")  # or it litters the user's folder
    files = [Path(target) for target in targets if target.lower().endswith(".py")]
    registry = Registry([*plugins, *files])
    players = [player for file in files for player in players_in(registry, file)]
    for name in targets:
        if Path(name) not in files:
            players += [(kind, name) for kind in kinds_of(registry, name)]
    chosen = chosen_checks({kind for kind, _ in players}, only, skip)
    reports = []
    for kind, name in players:
        try:
            trial = open_trial(registry, kind, name, effort, experts, loss)
            reports.append(_report(trial, chosen, advise=not only, quiet=json))
        except BadInput as error:  # the other players are still worth checking
            output.note(f"arena: {name} was not checked: {error}")
            reports.append({"name": name, "kind": kind, "status": "not checked", "why": str(error)})
    if json:
        output.show_json(reports)
    statuses = {report["status"] for report in reports}
    return 1 if "failed" in statuses else 2 if "not checked" in statuses else 0


def _report(trial: "Trial", chosen: set["Check"], advise: bool, quiet: bool) -> dict[str, Any]:
    from arena.testing.conformance import outcomes

    show, player = (lambda _: None) if quiet else output.show, trial.player
    found: list[Outcome] = []
    for outcome in outcomes(trial, chosen):
        if not found:
            show(f"{player.kind.capitalize()} {player}")
        found.append(outcome)
        show(_line(outcome))
    statuses = [outcome.status for outcome in found]
    advice = _advice(trial) if advise and "failed" not in statuses else None
    tally = [f"{statuses.count(s)} {s}" for s in ("failed", "passed", "skipped") if s in statuses]
    if found:
        show(
            "\n".join(
                [f"{count(len(found), 'check')}: {', '.join(tally)}.", *filter(None, [advice]), ""]
            )
        )
    return {
        "name": player.label,
        "kind": player.kind,
        "status": next((s for s in ("failed", "passed") if s in statuses), "skipped"),
        "checks": [attrs.asdict(outcome) for outcome in found],
        "compiling": advice,
    }


def _line(outcome: "Outcome") -> str:
    if outcome.status == "failed":
        return "\n      ".join([f"  FAILED   {outcome.check}", *outcome.detail.splitlines()])
    return f"  {outcome.status:8} {outcome.check:18} {outcome.detail}"


def _advice(trial: "Trial") -> str | None:
    """Whether a plain class could be compiled. A dealer has nothing to compile."""
    from arena.testing.checks.native import would_compile, would_compile_among

    player = trial.player
    if is_compiled(player.cls) or player.has("deal") or player.has("deal_forecasts"):
        return None
    outcome = trial.outcome(would_compile)
    if outcome.status == "passed" and trial.outcome(would_compile_among).status == "failed":
        outcome = trial.outcome(would_compile_among)
    if outcome.status == "skipped":
        return None
    if outcome.status == "passed":
        return f"@arena.compiled would work: put it above {player.cls.__name__} to play faster."
    reason = outcome.detail.removeprefix(f"{player} cannot be compiled: ")
    reason = reason.partition("\nReplay it: arena.testing")[0]  # this is no check to ask for
    return f"It plays as plain Python. @arena.compiled would not work: {reason}"
