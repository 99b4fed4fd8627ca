from typing import ClassVar

import attrs
import numpy as np


@attrs.define(eq=False)
class Alternating:
    """Breaks follow-the-leader: the one loss of each round goes to the leader.

    Round 1 gives expert i the loss i/N. From then on the experts take turns to lose 1.
    """

    unit_losses: ClassVar = True

    experts: int
    dealt: int = attrs.field(init=False, default=0)

    def deal(self, count: int) -> np.ndarray:
        rows = np.arange(count)
        losses = np.zeros((count, self.experts))
        losses[rows, (self.dealt + rows - 1) % self.experts] = 1
        if self.dealt == 0:
            losses[0] = np.arange(self.experts) / self.experts
        self.dealt += count
        return losses
