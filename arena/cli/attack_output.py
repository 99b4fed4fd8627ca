"""What `arena attack` prints."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from arena.cli import output
from arena.cli.requests import AttackRequest
from arena.game.bounds import Measurement
from arena.game.commands import command_line
from arena.game.history import History
from arena.players.player import Player
from arena.players.theorems import BOUND
from arena.report import text
from arena.testing.attack import AttackHistory, TheoremResult
from arena.wording import count


class Aim(NamedTuple):
    """What is maximised, if that is not regret against the best expert."""

    description: str
    function: Callable[[History], float | None]


class Findings(NamedTuple):
    worst: AttackHistory
    regret: Measurement  # at its end, against the best expert
    aim: Aim | None
    value: Measurement | None  # of the aim
    saved: History
    files: dict[str, Path]  # of the counterexamples, by theorem
    file: Path  # of `saved`, which is the first counterexample if there is one


def show_json(player: Player, findings: Findings, request: AttackRequest) -> None:
    worst, regret = findings.worst, findings.regret

    def described(name: str, result: TheoremResult) -> dict[str, object]:
        found, small = result.tightest, result.counterexample
        return {
            "tightest": found and found._asdict() | {"used": found.share},
            "refused": result.refusal or None,
            "counterexample": small
            and small.measurement._asdict()
            | {"file": str(findings.files[name]), "replay": small.replay_line},
        }

    breach = next((small.measurement for small in worst.counterexamples.values()), None)
    refusal = next((one.refusal for one in worst.results.values() if one.refusal), None)
    output.show_json(
        {"learner": player.label, "experts": worst.experts, "rounds": worst.rounds}
        | {"delay": request.delay}
        | {key: getattr(regret, key) for key in ("round", "regret", "bound", "error", "seeds")}
        | {"objective": findings.value and findings.value.regret}
        | {"theorems": {name: described(name, one) for name, one in worst.results.items()}}
        | {"breach": breach and breach._asdict(), "bound_refused": refusal, "games": worst.games}
        | {"file": str(findings.file), "replay_regret": findings.saved.regret}
    )


def show_text(player: Player, findings: Findings, request: AttackRequest) -> None:
    worst, regret = findings.worst, findings.regret
    size = f"{count(worst.experts, 'expert')}, {count(worst.rounds, 'round')}"
    size += f", delay {request.delay:,}" if request.delay else ""
    output.show(f"Attack on {player.label}: {size}, {count(worst.games, 'game')} tried")
    if findings.aim and findings.value:
        _show_row("largest", f"{_in_words(findings.value)}, of {findings.aim.description}")
    _show_row("regret", f"{_in_words(regret)} against the best expert")
    if BOUND in worst.results and worst.results[BOUND].refusal:
        _show_row("bound", f"refused: {worst.results[BOUND].refusal}")
    elif regret.bound is None:
        if not worst.results:
            _show_row("bound", "no bound")
    else:
        used = f" ({regret.regret / regret.bound:.1%} used)" if regret.bound else ""
        _show_row("bound", text.number(regret.bound) + used)
    for name, result in worst.results.items():
        if name != BOUND and result.refusal:
            _show_row("theorem", f"{name} is refused: {result.refusal}")
        elif result.tightest and (name != BOUND or request.theorem or result.counterexample):
            found = result.tightest
            _show_row("theorem", f"{name}: {text.share(found.share)} used, {found.place}")
    for name, small in worst.counterexamples.items():
        found, (rounds, experts) = small.measurement, small.losses.shape
        size = f"{count(experts, 'expert')} and {count(rounds, 'round')}"
        _show_row(
            "BROKEN",
            f"{found.place}, once shrunk to {size}:\n"
            f"regret {_in_words(found)} is above the {text.number(found.bound)} that {name} "
            f"allows, by {found.regret - (found.bound or 0):.3g}",
        )
        _show_row("losses", str(findings.files[name]))
        command = replay_command(player, findings.files[name], request.delay)
        output.show(f"Replay it: {command}")
        if player.is_random:
            output.show(f"Replay the mean, in Python: {small.replay_line}")
    if not worst.counterexamples:
        one_game = f", which give regret {text.number(worst.regret)} with seed 0"
        _show_row("losses", f"{findings.file}{one_game if player.is_random else ''}")
        output.show(f"Replay it: {replay_command(player, findings.file, request.delay)}")


def _show_row(heading: str, words: str) -> None:
    output.show(f"  {heading:8}" + textwrap.indent(words, " " * 10).lstrip())


def _in_words(found: Measurement) -> str:
    mean = f" (the mean of {found.seeds} seeds, ± {found.error:.2g})" if found.seeds > 1 else ""
    return text.number(found.regret) + mean


def replay_command(player: Player, path: Path, delay: int, seed: int = 0) -> str:
    quote = "'" if '"' in str(path) else '"'
    options = {"seed": seed, "delay": delay, "plugins": (player.file,) if player.file else ()}
    words = ["play", player.label, f"replay({quote}{path}{quote})"]
    return command_line(words, options, {"seed": 0, "delay": 0})
