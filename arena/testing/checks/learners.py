"""Checks of a learner's moves, and of what it claims about itself."""

import contextlib
import copy
import itertools
from collections.abc import Iterator
from typing import cast

import attrs
import numpy as np

from arena.errors import Unfit
from arena.game.copies import generators_in
from arena.game.engine.adapters import adapter_for, as_numbers, read_only_copy
from arena.game.engine.feeder import is_scale_free
from arena.game.engine.rules import TOLERANCE
from arena.game.match import Match
from arena.game.settings.linear import LinearSetting
from arena.native.traced import snapshot
from arena.players.protocols import AnyLearner, Learner, OptionalForLearner
from arena.testing.checks.compare import ROUNDING, play, require_close, shown
from arena.testing.checks.conduct import playable, reliable
from arena.testing.games import dealing, games, prompt_games, tables
from arena.testing.rematch import dealt
from arena.testing.trial import PLAIN, Failed, Skipped, Trial
from arena.wording import describe_error


def _claims(trial: Trial, name: str, value: bool) -> None:
    """Skip the check unless the learner has this attribute, which may hang on its parameters."""
    playable(trial)
    for match in games(trial):
        with contextlib.suppress(Unfit):
            if bool(getattr(match.build_learner(), name, not value)) == value:
                return
            break
    raise Skipped(f"it does not set {name} = {value}")


def require_method(trial: Trial, method: str) -> None:
    if not trial.player.has(method) or trial.player.is_bandit:
        raise Skipped(f"it has no {method}")
    reliable(trial)


@contextlib.contextmanager
def _doing(what: str) -> Iterator[None]:
    """For calls that the engine does not make, and so does not explain."""
    try:
        yield
    except Failed:
        raise
    except Exception as error:
        raise Failed(f"{what}: {describe_error(error)}") from None


def _weights(returned: object, experts: int, what: str) -> np.ndarray:
    weights = as_numbers(returned, (experts,)).astype(float)
    if not (abs(weights.sum() - 1) <= TOLERANCE and weights.min() >= 0):
        raise Failed(f"{what}, its weights are {shown(weights)}, which are not on the simplex.")
    return weights


def _update(learner: AnyLearner, losses: np.ndarray, played: np.ndarray) -> None:
    adapter_for(learner, played, losses).update()


def _played_out(match: Match) -> AnyLearner:
    """The learner's instance after the game."""
    game = match.start(PLAIN)
    game.play(match.rounds)
    return game.learner


def _predicting_twice(cls: type[Learner]) -> type:
    def predict(self: Learner) -> object:
        # A random learner may draw in `predict`, so both calls get the same draws.
        undo = snapshot([], list(generators_in(self)))
        cls.predict(self)
        redo = snapshot([], list(generators_in(self)))
        undo()
        weights = cls.predict(self)
        redo()
        return weights

    return type(cls.__name__, (cls,), {"predict": predict, "__slots__": ()})


def predict_is_pure(trial: Trial) -> str:
    """Calling `predict` again changes nothing, as happens when an outcome is missing."""
    reliable(trial)
    twice = attrs.evolve(trial.player, cls=_predicting_twice(trial.player.cls))
    how = "if predict is called once a round", "if twice"
    advice = "Move whatever predict changes, such as a count of rounds, into update."

    def probe(match: Match) -> None:
        require_close(match, play(match), play(attrs.evolve(match, learner=twice)), how, advice)

    return trial.for_all(games(trial), probe)


def copyable(trial: Trial) -> str:
    """It can be copied in mid-game, which adversaries that look ahead rely on."""
    playable(trial)

    def probe(match: Match) -> None:
        learner = _played_out(match)
        with _doing("copy.deepcopy fails on it, so keep only plain data on self"):
            copy.deepcopy(learner)

    return trial.for_all(itertools.islice(games(trial), 3), probe)


def no_range(trial: Trial) -> str:
    """With `needs_range = False`, it plays losses of any sign and scale."""
    _claims(trial, "needs_range", False)
    advice = "If it needs losses in a known range, remove needs_range = False."
    return trial.for_all(dealing(trial, tables(trial, None), loss_range=None), play, advice)


def scale_free(trial: Trial) -> str:
    """With `scale_free = True`, no scale or offset of the losses changes its weights."""
    _claims(trial, "scale_free", True)
    reliable(trial)
    trial.after(no_range)
    advice = "It is fed losses that are not rescaled, so remove scale_free = True."

    def weights_on(losses: np.ndarray, seed: int) -> np.ndarray:
        return play(dealt(trial.player, losses, seed, LinearSetting(loss_range=None)))["weights"]

    def probe(match: Match) -> None:
        if not is_scale_free(match.build_learner()):
            raise Unfit("scale_free counts only with needs_range = False, and in its own class")
        losses = play(match)["losses"]
        usual = weights_on(losses, match.seed)
        # A power of 2 changes no rounding. An offset does, which matters only at a tie.
        changes = {f"times 2^{power}": losses * 2.0**power for power in (-20, 1, 20)}
        if _is_free_of_ties(losses):
            offsets = np.arange(len(losses))[:, None] % 3 - 1
            changes["less 1, as they are and plus 1, in turn"] = losses + offsets
        for how, changed in changes.items():
            other = weights_on(changed, match.seed)
            differs = np.abs(usual - other).max(axis=1) > ROUNDING
            if differs.any():
                row = differs.argmax()
                raise Failed(
                    f"in round {row + 1} its weights are {shown(usual[row])}, but "
                    f"{shown(other[row])} with the losses {how}.\n{advice}"
                )

    return trial.for_all(games(trial), probe)


def _is_free_of_ties(losses: np.ndarray) -> bool:
    """Whether they look like noise, and are too few for rounding errors to grow large."""
    gaps = np.diff(np.sort(losses, axis=None))
    is_noise = (losses * 2**20 % 1 != 0).all() and (gaps > 1e-6).all()
    return bool(is_noise and 10 <= len(losses) <= 20)


def takes_infinity(trial: Trial) -> str:
    """With `takes_infinity = True`, it plays on after infinite losses."""
    _claims(trial, "takes_infinity", True)
    require_method(trial, "update")

    def probe(match: Match) -> None:
        learner, losses = cast(Learner, match.build_learner()), play(match)["losses"]
        what = "with inf in place of each loss above 0.9"
        with _doing(what):
            for round_, row in enumerate(np.where(losses > 0.9, np.inf, losses), 1):
                played = _weights(learner.predict(), match.experts, f"in round {round_}, {what}")
                _update(learner, row, played)

    return trial.for_all(games(trial), probe)


def totals_only(trial: Trial) -> str:
    """With `totals_only = True`, its weights depend only on the round and the experts' totals."""
    _claims(trial, "totals_only", True)
    reliable(trial)
    if trial.player.is_random:
        raise Failed("it sets totals_only = True, but it is random. Remove that line.")
    advice = "The totals are the same, so remove totals_only = True."

    def probe(match: Match) -> None:
        losses = play(match)["losses"]
        if len(losses) < 3 or (losses * 16 % 1).any():  # other sums are not exact
            raise Unfit("it fits none of this check's games")
        past = losses[:-1]
        averaged = np.vstack([(past[:2] + past[1::-1]) / 2, past[2:]])
        rewrites = {
            "with the earlier rounds reversed": past[::-1],
            "with each expert's earlier losses sorted": np.sort(past, axis=0),
            "with rounds 1 and 2 averaged": averaged,
        }
        weights = play(match)["weights"][-1]
        for how, rewritten in rewrites.items():
            other = play(dealt(trial.player, np.vstack([rewritten, losses[-1]])))["weights"][-1]
            if not np.allclose(weights, other, 0, ROUNDING):
                raise Failed(
                    f"in round {len(losses)} its weights are {shown(weights)}, but {shown(other)} "
                    f"{how}.\n{advice}"
                )

    exact = ((16 * table).round() / 16 for table in tables(trial))
    return trial.for_all(dealing(trial, exact, delay=0), probe)


def predict_among(trial: Trial) -> str:
    """`predict_among` is legal, agrees with `predict` when all are awake, and changes nothing."""
    require_method(trial, "predict_among")

    def probe(match: Match) -> None:
        record, learner = play(match), match.build_learner()
        rng, everyone = np.random.default_rng(0), np.ones(match.experts, bool)
        for row, usual in enumerate(record["weights"]):
            some = rng.random(match.experts) <= 0.5
            some[rng.integers(match.experts)] = True
            for awake in (some, everyone):
                what = f"in round {row + 1}, with experts {np.flatnonzero(awake).tolist()} awake"
                with _doing(what):
                    returned = cast(OptionalForLearner, learner).predict_among(
                        read_only_copy(awake)
                    )
                    weights = _weights(returned, match.experts, what)
            if not (match.is_random or np.allclose(weights, usual, 0, ROUNDING)):
                raise Failed(
                    f"{what}, predict_among gives {shown(weights)}, but predict gives "
                    f"{shown(usual)}.\nThey must agree when nobody sleeps, and change no state."
                )
            with _doing("update fails after predict_among, which is called in place of predict"):
                _update(learner, record["losses"][row], weights)

    return trial.for_all(prompt_games(trial), probe)


def add_expert(trial: Trial) -> str:
    """After `add_expert`, it plays on with one more."""
    require_method(trial, "add_expert")

    def probe(match: Match) -> None:
        learner, what = cast(Learner, _played_out(match)), "after add_expert"
        with _doing(what):
            cast(OptionalForLearner, learner).add_expert()
            for row in np.eye(2, match.experts + 1):
                _update(learner, row, _weights(learner.predict(), match.experts + 1, what))

    return trial.for_all(itertools.islice(games(trial), 6), probe)
