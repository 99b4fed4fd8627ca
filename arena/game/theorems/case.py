"""`arena.Case`: what a theorem is a formula in."""

import functools
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from arena.game.engine.adapters import read_only
from arena.game.theorems.mixtures import Experts
from arena.game.theorems.rounds import LOSSES, PAID, PATH_LENGTH, VARIANCE, Quantity, Term
from arena.game.theorems.spans import Spans
from arena.game.theorems.tallies import Tally

if TYPE_CHECKING:
    from arena.game.history import History


class Case:
    """What a theorem receives: the totals of a game, with its losses in [0, 1].

    The fields are arrays that broadcast to a row for each span of rounds and a column for each
    comparator. Unless the theorem is against mixtures, the columns are the experts in their order.
    """

    def __init__(
        self, theorem: str, tally: Tally, spans: Spans, comparators: Experts, experts: int
    ) -> None:
        self._theorem, self._tally, self._spans = theorem, tally, spans
        self._comparators, self._experts = comparators, experts
        self._own_terms = 0
        self.priors: list[np.ndarray] = []  # those that `kl` has been given

    @functools.cached_property
    def t(self) -> np.ndarray:
        """The number of rounds."""
        return read_only(self._tally.scored(self._spans)[:, None].astype(float))

    @property
    def first(self) -> np.ndarray:
        """The number of the first round, which is 1 unless the theorem is about intervals."""
        return self._spans.before[:, None] + 1

    @property
    def last(self) -> np.ndarray:
        """The number of the last round."""
        return read_only(self._spans.last[:, None])

    @functools.cached_property
    def comparator_loss(self) -> np.ndarray:
        """The comparator's total loss."""
        return read_only(np.minimum(self._total(LOSSES), self.t))

    @functools.cached_property
    def learner_loss(self) -> np.ndarray:
        """The learner's total loss, Σ p·l."""
        return self._total(PAID)

    @functools.cached_property
    def variance(self) -> np.ndarray:
        """Σ (p·l − l_i)² against expert i. Against a mixture u, the mean of those sums under u."""
        return self._total(VARIANCE)

    @functools.cached_property
    def path_length(self) -> np.ndarray:
        """Σ ‖l_t − l_{t−1}‖∞², with l_0 = 0."""
        return self._total(PATH_LENGTH)

    def kl(self, prior: ArrayLike | None = None) -> np.ndarray:
        """KL(u ‖ prior), which is −ln prior_i against expert i. None is the uniform prior."""
        weights = np.ones(self._experts) if prior is None else np.asarray(prior, float)
        if weights.shape != (self._experts,) or not 0 < weights.sum() < np.inf or weights.min() < 0:
            raise ValueError(
                f"case.kl needs a weight from 0 up for each of the {self._experts:,} experts, "
                f"not {prior!r:.60}"
            )
        self.priors.append(weights / weights.sum())
        return self._comparators.kl(self.priors[-1])

    def total(self, term: Term) -> np.ndarray:
        """Any other sum over the rounds, such as `case.total(lambda r: r.losses**2)`.

        `r` has a row for each round of `losses`, `weights`, `paid` (p·l), `regrets` (p·l − l),
        `previous` and `previous_regrets` (the losses and regrets of the round before), and `totals`
        (the experts' losses before the round). Return a number for each round, or one for each
        round and expert. In the second case, a mixture gets the weighted mean of the experts' sums.
        """
        return self._own(term, np.add)

    def largest(self, term: Term) -> np.ndarray:
        """The maximum of `term`, which is as in `total`, over the rounds from 1 to `last`."""
        return self._own(term, np.maximum)

    @functools.cached_property
    def history(self) -> "History":
        """The game, with its losses in [0, 1]. Unless the theorem is about intervals, the case
        then has a row for each of its rounds."""
        return self._tally.history

    def _own(self, term: Term, gather: np.ufunc) -> np.ndarray:
        self._own_terms += 1
        key = self._theorem, self._own_terms, getattr(term, "__code__", None)
        return self._total(Quantity(key, term, gather))

    def _total(self, quantity: Quantity) -> np.ndarray:
        sums = self._tally.total(quantity, self._spans)
        return read_only(self._comparators.mean(sums) if sums.shape[1] > 1 else sums)
