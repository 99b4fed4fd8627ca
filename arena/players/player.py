"""A class together with its parameters: everything needed to build a fresh player for a game."""

import functools
import inspect
import re
import zlib
from collections.abc import Callable, Mapping
from os.path import isfile
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit, Uncopyable, Unfit
from arena.native.dependencies import Dependencies
from arena.native.parts import is_behaviour
from arena.players.contract import is_combiner, methods_of
from arena.players.grids import Grid
from arena.players.origins import BUILT_IN, package_of
from arena.players.reads import file_digest
from arena.players.specs import Spec
from arena.wording import describe_error, fold, suggestion

# What the engine fills in, when a constructor names it.
FIXTURES: dict[str, tuple[str, ...]] = {
    "learner": ("experts", "rounds", "rng"),
    "combiner": ("experts", "rounds", "rng", "shape", "loss", "gradient", "outcome_range"),
    "adversary": ("experts", "rounds", "rng", "learner", "loss", "loss_range", "outcome_range"),
    "loss": ("dimension",),
    "comparator": (),
}
_LONGEST_IN_A_MESSAGE = 200
_ACCEPTED: dict[str, tuple[type, ...]] = {
    "float": (float, int),
    "int": (int,),
    "bool": (bool,),
    "str": (str,),
    "Path": (str,),
    "None": (type(None),),
}


@functools.cache
def constructor_parameters(cls: type) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(cls).parameters.values()
    return {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _offered_fixtures(cls: type, kind: str) -> tuple[str, ...]:
    return FIXTURES["combiner" if kind == "learner" and is_combiner(cls) else kind]


@functools.cache
def fixtures_of(cls: type, kind: str) -> tuple[str, ...]:
    """A `learner` that has a default is no fixture, but the name of a second learner."""
    return tuple(
        name
        for name, parameter in constructor_parameters(cls).items()
        if name in _offered_fixtures(cls, kind)
        and (name != "learner" or parameter.default is parameter.empty)
    )


def parameters_of(cls: type, kind: str) -> dict[str, inspect.Parameter]:
    """What a user may set in a name such as "ewa(eta=0.1)"."""
    fixtures = fixtures_of(cls, kind)
    return {name: p for name, p in constructor_parameters(cls).items() if name not in fixtures}


def stream(seed: int, *names: object) -> np.random.Generator:
    """Random numbers that depend on the seed and these names alone."""
    key = spawn_key(names)
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def spawn_key(names: tuple[object, ...]) -> tuple[int, ...]:
    return tuple(zlib.crc32(str(name).encode()) for name in names)


def class_fingerprint(cls: type) -> str:
    """Its name counts, since that seeds its generator."""
    members = frozenset(
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if is_behaviour(name, member)
    )
    return Dependencies.of(cls, members, cls.__name__, deep=False).digest


@attrs.frozen(eq=False)
class Player:
    kind: str  # "learner", "adversary", "loss" or "comparator"
    label: str
    cls: type
    parameters: Mapping[str, Any] = attrs.Factory(dict)
    file: str = ""  # the plugin file that it came from
    # As it was given. A tournament may change the label, and its stored messages must outlive that.
    written: str = attrs.Factory(lambda self: self.label, takes_self=True)

    def __str__(self) -> str:
        name = self.written
        if len(name) > _LONGEST_IN_A_MESSAGE:
            name = f"{name[:_LONGEST_IN_A_MESSAGE]}…)"
        return f"{name} ({Path(self.file).name})" if self.file else name

    def has(self, method: str) -> bool:
        return method in methods_of(self.cls)

    def wants(self, fixture: str) -> bool:
        return fixture in fixtures_of(self.cls, self.kind)

    @property
    def is_bandit(self) -> bool:
        return self.kind == "learner" and not (self.has("update") or self.is_combiner)

    @property
    def is_combiner(self) -> bool:
        return self.kind == "learner" and is_combiner(self.cls)

    @functools.cached_property
    def is_random(self) -> bool:
        return self.wants("rng") or self.is_bandit or any(p.is_random for p in self.partners)

    @property
    def partners(self) -> list["Player"]:
        return [value for value in self.parameters.values() if isinstance(value, Player)]

    @functools.cached_property
    def origins(self) -> frozenset[str]:
        """The plugin files and packages that its code comes from. A built-in has none."""
        own = {self.file or package_of(self.cls.__module__)} - {BUILT_IN, "arena"}
        return frozenset(own).union(*(partner.origins for partner in self.partners))

    @property
    def data_files(self) -> dict[str, str]:
        """The parameters that name a file, whose contents therefore decide the results."""
        return {name: text for name, text in self.text_parameters.items() if isfile(text)}  # noqa: PTH113

    @property
    def text_parameters(self) -> dict[str, str]:
        return {name: str(v) for name, v in self.parameters.items() if isinstance(v, str | Path)}

    @property
    def all_data_files(self) -> set[str]:
        return {*self.data_files.values()}.union(*(p.all_data_files for p in self.partners))

    def fingerprint(self, of_class: Callable[[type], str] = class_fingerprint) -> str:
        """Changes with its code, all that the code reaches, its parameters and its data."""
        parts = {
            name: value.fingerprint(of_class) if isinstance(value, Player) else value
            for name, value in self.parameters.items()
        }
        for name, path in self.data_files.items():
            parts[name] = file_digest(path)
        facts = of_class(self.cls), sorted(parts.items())
        return Dependencies.of(self.cls, frozenset(), facts, deep=False).digest[:24]

    def stream_names(self, experts: object, role: str = "") -> tuple[object, ...]:
        return role or self.kind, self.cls.__name__, experts

    def build(self, seed: int = 0, role: str = "", **fixtures: object) -> Any:
        """A fresh instance. A fixture that is None keeps its default, if it has one.

        `role` gives a partner other random numbers than the same class gets as a learner.
        """
        arguments = dict(self.parameters)
        for name, value in self.parameters.items():
            if isinstance(value, Player):
                arguments[name] = functools.partial(
                    value.build, seed, "partner", rounds=fixtures["rounds"]
                )
        for name in fixtures_of(self.cls, self.kind):
            parameter = constructor_parameters(self.cls)[name]
            if fixtures.get(name) is not None:
                arguments[name] = fixtures[name]
            elif name == "rng":
                arguments[name] = stream(seed, *self.stream_names(fixtures["experts"], role))
            elif parameter.default is parameter.empty:
                if name in ("rounds", "loss"):
                    needs = "to know the number of rounds" if name == "rounds" else "a loss"
                    raise Unfit(f"{self} does not fit this game: it needs {needs}", self.kind)
                arguments[name] = None
        try:
            return self.cls(**arguments)
        except Unfit as reason:
            role = "learner" if isinstance(reason, Uncopyable) else self.kind
            raise Unfit(f"{self} does not fit this game: {reason}", role) from None
        except ValueError as error:
            raise BadInput(f"{self}: {error}", self.kind) from error
        except (Exception, SystemExit) as error:
            message = f"{self} could not be set up: {describe_error(error)}"
            raise Forfeit(message, self.kind) from error


def bind(spec: Spec, cls: type, kind: str, learner: Callable[[str], Player]) -> dict[str, object]:
    """Match a spec's values to the parameters of `cls`, and check their types."""
    known = parameters_of(cls, kind)
    if len(spec.positional) > len(known):
        raise BadInput(f"{spec.name} takes {', '.join(known) or 'no parameters'}")
    values: dict[str, Any] = dict(zip(known, spec.positional, strict=False))
    by_fold = {fold(name): name for name in known}
    for given, value in spec.named.items():
        if given in fixtures_of(cls, kind):
            raise BadInput(f"{spec.name}: `{given}` is the game's to set, not a parameter")
        if fold(given) not in by_fold:
            raise BadInput(f"{spec.name} has no parameter {given}. {suggestion(given, known)}")
        if by_fold[fold(given)] in values:
            raise BadInput(f"{spec.name}: {given} is given twice")
        values[by_fold[fold(given)]] = value
    for name, parameter in known.items():
        if isinstance(values.get(name), Grid):
            raise BadInput(
                f"{spec.name}: {name} takes one value here. A grid is for the learners and "
                "adversaries of a tournament."
            )
        if name == "learner":
            values[name] = learner(values.get(name, parameter.default))
        elif name in values:
            values[name] = _typed(values[name], parameter, spec.name)
        elif parameter.default is parameter.empty:
            message = f"{spec.name} needs a value for `{name}`: write {spec.name}({name}=...)."
            if offered := _offered_fixtures(cls, kind):
                message += f" arena itself fills in only {', '.join(offered)}."
            raise BadInput(message)
    return {name: values[name] for name in known if name in values}


def _typed(value: object, parameter: inspect.Parameter, owner: str) -> object:
    annotation = parameter.annotation
    if annotation is parameter.empty and type(parameter.default) in (int, float):
        annotation = int | float
    if isinstance(annotation, type):
        annotation = annotation.__name__
    words = [word.rpartition(".")[2] for word in re.findall(r"[\w.]+", str(annotation))]
    words = ["None" if word == "Optional" else word for word in words if word != "Union"]
    if not set(words) <= _ACCEPTED.keys():
        return value
    if not any(type(value) in _ACCEPTED[word] for word in words):
        message = f"{owner}: {parameter.name} must be {' or '.join(words)}, not {value!r}"
        if isinstance(value, list | tuple | range | np.ndarray):
            message += ". To sweep it in a tournament, write grid(…), in Python arena.grid(…)."
        raise BadInput(message)
    if type(value) is int and "int" not in words:
        return float(str(value))  # by way of text, a huge integer becomes inf and not an error
    return value
