"""Named columns as rounds of forecasts. Columns named `expert:outcome` hold probabilities."""

import contextlib
import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.names import folded, index_by_name


@attrs.frozen(eq=False)
class ForecastTable:
    names: tuple[str, ...]
    forecasts: np.ndarray  # (T, N), or (T, N, d) with a probability for each of d classes
    outcomes: np.ndarray
    classes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        values: np.ndarray,
        target: np.ndarray,
        loss: object,
        place: Callable[[int], str],
        classes: Sequence[str] | None = None,
    ) -> "ForecastTable":
        """`classes` are those of earlier rounds, in their order, if there were any rounds."""
        parts = [_expert_and_class(name) for name in names]
        is_text, is_categorical = target.dtype.kind == "U", getattr(loss, "categorical", False)
        if classes is None:
            classes = _distinct([label for _, label in parts])
            is_split = values.ndim == 2 and all(map(all, parts)) and len(classes) > 1
            is_labelled = is_text or is_categorical
            if not (is_split and (is_labelled or _are_classes(target, classes, values))):
                classes = ()
        if not classes:
            if is_text:
                row = int((target != "").argmax())
                raise BadInput(
                    f"in {place(row)}, the outcome {str(target[row])!r} is not a number. For such "
                    "outcomes, each expert needs a column for each, named as in "
                    f"expert:{target[row]}, that holds probabilities (not odds)."
                )
            return cls(tuple(names), values, target)
        experts = _distinct([expert for expert, _ in parts])
        columns = _columns(names, parts, experts, classes)
        indices = _indices(target, classes)
        if (indices < 0).any():
            row = int((indices < 0).argmax())
            raise BadInput(
                f"in {place(row)}, the outcome {target[row]} is "
                f"none of those that the columns name: {', '.join(classes)}"
            )
        if not is_categorical:
            hits = indices[:, None] == np.arange(len(classes))
            indices = np.where(np.isnan(indices)[:, None], math.nan, hits)
        return cls(experts, np.ascontiguousarray(values[:, columns]), indices, tuple(classes))


def _expert_and_class(name: str) -> tuple[str, str]:
    expert, _, label = name.rpartition(":")
    return expert.strip(), label.strip()


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(folded(name), name)
    return tuple(first.values())


def _columns(
    names: Sequence[str],
    parts: list[tuple[str, str]],
    experts: Sequence[str],
    classes: Sequence[str],
) -> np.ndarray:
    """For each expert and class, its column."""
    wanted = [f"{expert}:{label}" for expert in experts for label in classes]
    places, unknown = index_by_name(wanted, map(":".join, parts))
    if unknown:
        name = names[places.index(len(wanted))]
        raise BadInput(f"the column {name} names none of the outcomes {', '.join(classes)}")
    if missing := set(range(len(wanted))) - set(places):
        raise BadInput(
            f"there is no column {wanted[min(missing)]}. Each expert needs one for every outcome."
        )
    return np.argsort(places).reshape(len(experts), len(classes))


def _indices(target: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Each outcome's index among the classes: NaN for a blank, and −1 for none of them."""
    known: dict[str, float] = {"": math.nan, "nan": math.nan}
    for index, label in enumerate(classes):
        known[folded(label)] = index
        with contextlib.suppress(ValueError):
            known[str(float(label))] = index
    labels, which = np.unique(target, return_inverse=True)
    return np.array([known.get(folded(label), -1) for label in labels], float)[which]


def _are_classes(target: np.ndarray, classes: Sequence[str], values: np.ndarray) -> bool:
    """Else the colons belong to ordinary names, such as gam:v2."""
    if np.isnan(target).all():  # then go by whether each awake expert's numbers could sum to 1
        awake = np.count_nonzero(~np.isnan(values), axis=1) / len(classes)
        return np.allclose(np.nansum(values, axis=1), awake, rtol=0.02, atol=0)
    return not (_indices(target, classes) < 0).any()
