"""Keeps the prediction so near ML-Poly's that it can never do much worse."""

import math

import attrs

RESERVE = 0.01  # of ML-Poly's total loss: it is kept back wherever the limit is only an estimate
ALLOWANCE = 1.0295  # times ML-Poly's score: just under 3% more, which leaves room for rounding


@attrs.define(eq=False)
class Limit:
    """Let A be the allowance, and S = A · ML-Poly's total loss − one's own.

    If ML-Poly errs by e, a prediction δ away from it uses up (e + δ)² − A e² of S, which is at most
    δ² A / (A − 1) whatever e is. So S stays positive if δ² is at most S (A − 1) / A.
    """

    is_square: bool
    allowance: float  # A
    savings: float = 0.0  # S
    reference_loss: float = 0.0  # ML-Poly's total
    reference_squares: float = 0.0  # of its errors: these turn any other loss into a distance

    @classmethod
    def of(cls, loss: object) -> "Limit":
        is_square = getattr(loss, "measure", "") == "RMSE"
        return cls(is_square, ALLOWANCE**2 if is_square else ALLOWANCE)

    def share(self, gap: float, overlap: float) -> float:
        """How much of the `gap` from ML-Poly's prediction to a better one may be crossed."""
        radius = self.radius(overlap)
        return radius / gap if radius < gap else 1.0

    def radius(self, overlap: float) -> float:
        """The largest δ, if so many rounds draw on the same savings."""
        is_exact = self.is_square and overlap == 1
        savings = self.savings if is_exact else self.savings - RESERVE * self.reference_loss
        if not (0 < savings < math.inf and self.reference_loss > 0):
            return 0.0
        squares = savings / self.reference_loss * self.reference_squares
        return math.sqrt(squares * (self.allowance - 1) / self.allowance / overlap)

    def learn(self, own_loss: float, reference_loss: float, reference_error: float) -> None:
        self.savings += self.allowance * reference_loss - own_loss
        self.reference_loss += reference_loss
        self.reference_squares += reference_error * reference_error
