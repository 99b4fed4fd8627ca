"""The part of `arena check` that runs in a worker."""

import contextlib
import functools
from collections.abc import Iterable

import attrs
from hypothesis.configuration import set_hypothesis_home_dir

from arena.cli.requests import CANNOT_COMPILE, CheckRequest, Subject, is_file
from arena.errors import BadInput
from arena.native import cache
from arena.native.marks import is_compiled
from arena.players.player import Player
from arena.players.registry import Registry
from arena.players.specs import parse_spec
from arena.testing.checks import combiners, native
from arena.testing.conformance import checks_of, open_trial, outcomes
from arena.testing.targets import chosen_checks, kinds_of, players_in
from arena.testing.trial import Trial, name_of
from arena.wording import count
from arena.workers.child import Parent


def _registry(request: CheckRequest, files: Iterable[str]) -> Registry:
    return Registry([*request.plugins, *files])


def _model(request: CheckRequest, registry: Registry) -> Player | None:
    """The learner that `--like` means. One that is being checked may have taken its name."""
    if request.like is None:
        return None
    if is_file(request.like):
        registry = _registry(request, [request.like])
        names = [name for kind, name in players_in(registry, request.like) if kind == "learner"]
        if len(names) != 1:
            raise BadInput(
                f"{request.like} has {count(len(names), 'learner')}. "
                f"Name one, as in: --like NAME --plugin {request.like}"
            )
        return registry.player("learner", names[0])
    with contextlib.suppress(BadInput):
        return _registry(request, ()).player("learner", request.like)
    return registry.player("learner", request.like)


def list_players(parent: Parent, request: CheckRequest, target: str) -> list[Subject]:
    """A file of learners is loaded without the others, which may be faulty or use its names."""
    every_file = tuple(filter(is_file, request.targets))
    subjects = []
    if is_file(target):
        kinds = [kind for kind, _ in players_in(_registry(request, [target]), target)]
        files = (target,) if set(kinds) == {"learner"} else every_file
        registry = _registry(request, files)
        players = players_in(registry, target)
    else:
        files, registry = every_file, _registry(request, every_file)
        players = [(kind, target) for kind in kinds_of(registry, target)]
    for kind, name in players:
        cls = registry.find(kind, parse_spec(name).name).cls
        checks = checks_of(kind, cls, has_model=request.like is not None)
        subjects.append(Subject(kind, name, files, tuple(map(name_of, checks))))
    return subjects


def choose_checks(parent: Parent, request: CheckRequest, known: list[str]) -> set[str]:
    if request.like and "like" not in known:
        raise BadInput("--like compares learners, and none is named to be checked")
    return chosen_checks(known, request.only, request.skip)


def check_player(
    parent: Parent, request: CheckRequest, subject: Subject, chosen: set[str]
) -> str | None:
    """Send each check's outcome, and return any advice on compiling."""
    set_hypothesis_home_dir(cache.folder() / "hypothesis")  # or it litters the user's folder
    registry = _registry(request, subject.files)
    choices = request.effort, request.experts, request.loss, request.delay
    trial = open_trial(registry, subject.kind, subject.name, *choices, _model(request, registry))
    trial.announce = functools.partial(parent.send, "running")
    # Files of one name in several folders are told apart by their paths.
    label, file = trial.player.label, trial.player.file
    parent.send("title", (f"{label} ({file})" if file else label, file))
    for outcome in outcomes(trial, chosen):
        parent.send("outcome", attrs.asdict(outcome))
    if "compiled" not in chosen:
        return None
    parent.send("advising", None)
    return _advice(trial)


def _advice(trial: Trial) -> str | None:
    """Which way a class goes, and what keeps it from a faster one. A dealer is never compiled."""
    player = trial.player
    if player.has("deal") or player.has("deal_forecasts"):
        return None
    checks = combiners if player.is_combiner else native
    if is_compiled(player.cls):
        has_passed = trial.outcome(checks.compiled).status == "passed"
        return f"It compiles {_way_of(trial)}" if has_passed else None
    outcome = trial.outcome(checks.would_compile)
    has_sleep_rule = player.has("predict_among") and outcome.status == "passed"
    if has_sleep_rule and trial.outcome(native.would_compile_among).status == "failed":
        outcome = trial.outcome(native.would_compile_among)
    if outcome.status == "skipped":
        return None
    if outcome.status == "passed":
        mark = f"@arena.compiled would work: put it above {player.cls.__name__} to play faster."
        return f"It plays as plain Python. {mark}\nIt would then compile {_way_of(trial)}"
    reason = outcome.detail.removeprefix(f"{player} cannot be compiled: ")
    reason = reason.partition("\nReplay it: arena.testing")[0]  # this is no check to ask for
    return CANNOT_COMPILE + reason


def _way_of(trial: Trial) -> str:
    if obstacle := (trial.native.why_untraced or {}).get(trial.player.kind):
        return f"through numba. A trace is faster, and this keeps it from one:\n  {obstacle}"
    return "as a trace, which is the fastest way."
