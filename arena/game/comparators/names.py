"""The comparators' names, and what finding one gives."""

import attrs
import numpy as np

from arena.errors import BadInput
from arena.players.specs import parse_spec
from arena.wording import fold, suggestion

_DESCRIPTIONS = {
    "expert": "the best expert",
    "mixture": "the best mixture",
    "linear": "the best linear combination",
    "shifting": "the best sequence of experts with at most {switches} switches",
    "swap": "the best swap of experts",
    "per-round": "each round's best expert",
}


@attrs.frozen
class Comparator:
    name: str = "expert"
    switches: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Comparator":
        spec = parse_spec(text)
        name = next((name for name in _DESCRIPTIONS if fold(name) == fold(spec.name)), None)
        if name is None:
            raise BadInput(
                f"no comparator is named {spec.name}. {suggestion(spec.name, _DESCRIPTIONS)}"
            )
        values = [*spec.positional, *spec.named.values()]
        if name != "shifting":
            if values:
                raise BadInput(f"the comparator {name} takes no parameters")
            return cls(name)
        named_well = set(map(fold, spec.named)) <= {"switches"}
        if not (named_well and len(values) == 1 and type(values[0]) is int and values[0] >= 0):
            raise BadInput(f"{text}: give a whole number of switches, as in shifting(switches=3)")
        return cls(name, values[0])

    @property
    def parameters(self) -> dict[str, int]:
        return {} if self.switches is None else {"switches": self.switches}

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.name].format(**self.parameters)

    def __str__(self) -> str:
        return self.name if self.switches is None else f"{self.name}(switches={self.switches})"


@attrs.frozen(eq=False)
class Best:
    """The best comparator of its kind, in hindsight."""

    loss: float  # its total over the rounds that were scored
    gap: float = 0.0  # none of its kind has a total below `loss - gap`
    weights: np.ndarray | None = None  # if it is one expert, or one combination of them
