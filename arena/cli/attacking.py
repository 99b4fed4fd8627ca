"""The part of `arena attack` that runs in a worker."""

import itertools
import math
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arena.cli import output
from arena.cli.attack_output import Aim, Findings, replay_command, show_json, show_text
from arena.cli.requests import AttackRequest
from arena.errors import BadInput, Forfeit
from arena.game.bounds import FEWEST_SEEDS, Measurement
from arena.game.commands import command_line
from arena.game.comparators import CheckedComparator
from arena.game.history import History
from arena.game.roles import ENGINE
from arena.players.player import Player
from arena.players.registry import Registry
from arena.players.theorems import BOUND
from arena.report.charts import check_plot_path, save
from arena.report.charts.files import check_writable
from arena.testing.attack import Attack, blank_match
from arena.testing.budget import Budget
from arena.testing.rematch import ForfeitOn
from arena.testing.targets import players_in
from arena.testing.theorems.claims import FRESH_SEED, MOST_SEEDS
from arena.testing.timer import Timer
from arena.tournament.metrics import function_of
from arena.wording import count, describe_error
from arena.workers.child import Parent


def attack_and_show(parent: Parent, request: AttackRequest) -> int:
    learner, plugins, out = request.learner, request.plugins, request.out
    if learner.lower().endswith(".py"):
        plugins, learner = (*plugins, Path(learner)), _only_learner_in(learner)
    registry, budget = Registry(plugins), Budget.of(request.seconds, request.games)
    player = registry.player("learner", learner)
    if out:
        _refuse_unless_new(out)
    check_writable(out or _file_for(player))
    if request.plot:
        check_plot_path(request.plot)
    match = blank_match(player, request.experts, request.rounds, request.delay)
    attack, aim = Attack(match, registry, request.seed, parent.options), _aim_of(request, registry)
    if sys.stderr.isatty() and budget.seconds < math.inf:
        output.note(f"Searching for {budget.seconds:g} s.")
    try:
        findings = _find(attack, budget, aim, request)
    except ForfeitOn as forfeit:
        path = _save(player, forfeit.losses, out)
        replay = replay_command(player, path, request.delay, forfeit.seed)
        raise Forfeit(f"{forfeit}\nReplay it: {replay}") from None
    parent.options.show_turn(ENGINE)
    (show_json if request.json else show_text)(player, findings, request)
    if request.plot:
        chart = findings.saved.plot()
        with parent.off_the_clock():
            save(chart, request.plot)
    return int(any(one.counterexample or one.refusal for one in findings.worst.results.values()))


def _only_learner_in(file: str) -> str:
    names = [name for kind, name in players_in(Registry([file]), file) if kind == "learner"]
    if len(names) != 1:
        line = command_line(["attack", names[0] if names else "NAME"], {"plugin": file}, {})
        raise BadInput(f"{file} has {count(len(names), 'learner')}. Name one, as in: {line}")
    return names[0]


def _aim_of(request: AttackRequest, registry: Registry) -> Aim | None:
    if request.against is not None:
        comparator = CheckedComparator.find(registry, request.against)
        return Aim(f"regret against {comparator.description}", comparator.regret)
    if (name := request.objective) is None:
        return None
    if ":" not in name:
        raise BadInput(f"write the objective as FILE.py:FUNCTION, not as {name!r}")
    function = function_of(name)

    def explaining_errors(history: History) -> float | None:
        try:
            return function(history)
        except (Exception, SystemExit) as error:
            raise BadInput(f"the objective {name} failed: {describe_error(error)}") from None

    return Aim(name, explaining_errors)


def _find(attack: Attack, budget: Budget, aim: Aim | None, request: AttackRequest) -> Findings:
    player, for_measuring = attack.match.learner, Timer(math.inf)
    if player.is_random and budget.seconds < math.inf:
        seconds, budget.seconds = 0.1 * budget.seconds, 0.9 * budget.seconds
        for_measuring = Timer(seconds, time.monotonic)
    with for_measuring.paused():
        worst = attack.run(budget, aim.function if aim else None, request.theorem)
    regrets, values = [], []
    for game in attack.replays(worst.losses, range(FRESH_SEED, FRESH_SEED + MOST_SEEDS)):
        regrets.append(game.regret)
        values.append(aim.function(game) if aim else None)
        if len(regrets) >= FEWEST_SEEDS and for_measuring.is_up:
            break
    is_refused = BOUND in worst.results and worst.results[BOUND].refusal
    regret = _mean(regrets, worst.rounds)._replace(bound=None if is_refused else worst.bound)
    tables = {name: small.losses for name, small in worst.counterexamples.items()}
    files = {name: _save(player, losses, request.out) for name, losses in tables.items()}
    first = next(iter(tables), None)
    saved = attack.play(tables[first]) if first else worst
    file = files[first] if first else _save(player, worst.losses, request.out)
    return Findings(
        worst, regret, aim, _mean(values, worst.rounds) if aim else None, saved, files, file
    )


def _mean(given: Sequence[float | None], rounds: int) -> Measurement:
    values = np.array(given, float)
    error = float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return Measurement(rounds, float(values.mean()), None, error, len(values))


def _refuse_unless_new(out: Path) -> None:
    if out.exists():
        raise BadInput(f"{out} exists, and arena will not overwrite it: give --out another name")
    if out.suffix.lower() != ".csv":
        raise BadInput(f"the losses are saved as CSV: end the name {out} with .csv")


def _file_for(player: Player) -> Path:
    return Path(f"attack-{re.sub(r'[^A-Za-z0-9]+', '-', player.label).strip('-')[:60]}.csv")


def _save(player: Player, losses: np.ndarray, out: Path | None) -> Path:
    """Write to `out`, or if that is taken or not given, to the first free name like it."""
    from arena.tables import write_table

    first = out or _file_for(player)
    for number in itertools.count(1):
        path = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
        try:
            path.touch(exist_ok=False)  # claims the name, even against another attack
            break
        except FileExistsError:
            continue
    columns = {f"expert {i}": column for i, column in enumerate(losses.T)}
    write_table(path, {"round": np.arange(1, len(losses) + 1), **columns})
    return path
