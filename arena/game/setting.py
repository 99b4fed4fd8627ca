"""A kind of game: its legal moves, its feedback, the columns of its record and its messages."""

from typing import Any, ClassVar

import attrs
import numpy as np

from arena.errors import Unfit
from arena.game.engine.dealing import Shapes
from arena.game.engine.queue import Parts
from arena.game.engine.rules import Rules
from arena.game.engine.wiring import Wiring
from arena.game.limits import MOST_ROUNDS, Range, as_range, whole_number
from arena.players.player import Player
from arena.players.protocols import AnyAdversary, AnyLearner, Loss


def _as_delay(given: object) -> int:
    return whole_number("delay", given, 0, MOST_ROUNDS)


@attrs.frozen
class Setting:
    """The rules of a game, as in `history.setting`. `loss` is None in a game of losses alone.

    Round t's feedback reaches the learner after its move in round t + `delay`.
    """

    # Each kind of game is a subclass in `settings`. In the methods, `loss` is the loss's instance.

    feedback: ClassVar[str] = "full"  # learners are ranked only against those with the same
    dealing_method: ClassVar[str]  # of an adversary that ignores the learner
    moving_method: ClassVar[str]  # of one that reacts
    other_adversaries: ClassVar[str]  # what is wrong with an adversary that has neither
    range_to_declare: ClassVar[str]
    dealt_columns: ClassVar[tuple[str, ...]]  # the same for every learner, if the adversary deals

    loss_range: Range | None = attrs.field(default=(0.0, 1.0), converter=as_range)
    loss: Player | None = None
    gradient: bool = False
    outcome_range: Range | None = attrs.field(default=None, converter=as_range)
    delay: int = attrs.field(default=0, converter=_as_delay)

    def fed_range(self, loss: Loss | None) -> Range | None:
        """The range that is rescaled to [0, 1] for the learner."""
        raise NotImplementedError

    def shapes(self, adversary: AnyAdversary) -> Shapes:
        """Of one forecast and one outcome. It may play a round on this spare adversary."""
        return (), ()

    def columns(self, experts: int, shapes: Shapes) -> Parts:
        """The columns of a full record, besides `paid` and `regrets`."""
        return {"weights": (experts,), "losses": (experts,)}

    def parts(self, experts: int, shapes: Shapes) -> Parts:
        """What the queue keeps of a round that waits."""
        raise NotImplementedError

    def queue_parts(self, learner: AnyLearner, experts: int, shapes: Shapes) -> Parts:
        """The `parts`, and any that this learner adds."""
        return self.parts(experts, shapes)

    def combiner_fixtures(self, name: str, shapes: Shapes) -> dict[str, Any]:
        """What the constructor of a learner that sees the forecasts may ask for."""
        raise Unfit(
            f"{name} does not fit this game: it combines forecasts, and here there are only "
            "losses. Name a loss, such as square, and an adversary that gives forecasts."
        )

    def rules(self, game: Wiring) -> Rules:
        raise NotImplementedError

    def deal(self, game: Wiring, count: int) -> dict[str, np.ndarray]:
        """The adversary's next block, by the field of the rules that is to hold it."""
        raise NotImplementedError

    def check_fit(self, learner: AnyLearner, name: str, loss: Loss | None) -> None:
        if self.fed_range(loss) is None and getattr(learner, "needs_range", True):
            raise Unfit(
                f"{name} does not fit this game: it needs losses in a known range. Declare "
                f"{self.range_to_declare}, or choose a learner that takes any losses, such as "
                "adahedge."
            )
