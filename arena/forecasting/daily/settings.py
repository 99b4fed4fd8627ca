"""What a job remembers of its options and its table, so that later runs need only name a file."""

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.daily.store import Store
from arena.forecasting.keys import Keys
from arena.forecasting.plan import Plan
from arena.forecasting.quantiles import Distributions
from arena.forecasting.request import Request
from arena.forecasting.saving import state
from arena.forecasting.timing import Timing
from arena.game.engine.dealing import Shapes
from arena.native import cache
from arena.players.player import Player
from arena.players.registry import Registry
from arena.tables import Schema, Table, read_table
from arena.tables.names import folded
from arena.tables.sheet import ForecastTable

DATES, NUMBERS, LABELS, NO_TIMES = "dates", "numbers", "labels", "none"
_KEEP_TO_IT = "Keep to that, or start another state."


@attrs.define(eq=False, kw_only=True)
class Settings:
    """Plain data. `columns` has the names of the key columns, by their roles."""

    recipes: list[dict[str, Any]]  # each learner's `Method`
    timing: dict[str, Any] = attrs.Factory(lambda: Timing().as_data())
    percent: float | None = None
    plugins: list[str] = attrs.Factory(list)
    schema: dict[str, Any]
    columns: dict[str, list[str]]
    clock: str
    has_zone: bool | None = None  # None until a table has shown it
    experts: list[str]
    founders: int  # how many of those the job began with
    present: list[str]  # those that the latest new rows had a column for
    classes: list[str]
    shape: list[int]  # of one forecast
    outcome_shape: list[int]
    entries: int = 0  # how many forecasts have been issued
    next_time: float = 0.0  # with labels or no times: the number of the next
    is_migrated: bool = False
    part_of_time: str | None = None  # the column that version 0.1 took for the whole time
    signature: str = ""  # of the learners that made the checkpoints

    @classmethod
    def of(cls, plan: Plan, table: Table, sheet: ForecastTable) -> "Settings":
        return cls(
            recipes=[method.as_data() for method in plan.methods()],
            timing=plan.timing.as_data(),
            percent=plan.percent,
            schema=table.schema.as_data(),
            columns=key_columns(table),
            clock=clock_of(table),
            has_zone=_has_zone(table),
            experts=list(sheet.names),
            founders=len(sheet.names),
            present=list(sheet.names),
            classes=list(sheet.classes),
            shape=list(sheet.forecasts.shape[2:]),
            outcome_shape=list(sheet.outcomes.shape[1:]),
        )

    @property
    def shapes(self) -> Shapes:
        return tuple(self.shape), tuple(self.outcome_shape)

    @property
    def has_full_keys(self) -> bool:
        """Otherwise several rows may have one series and one time."""
        return any(map(self.has, ("issued", "horizon", "quantile")))

    @classmethod
    def kept_in(cls, store: Store) -> "Settings":
        return cls(**store.setting("job"))

    def has(self, role: str) -> bool:
        return bool(self.columns.get(role))

    def column(self, role: str) -> str | None:
        return self.columns[role][0] if self.has(role) else None

    def plan(self, registry: Registry, passed: Mapping[str, Player] | None = None) -> Plan:
        """`passed` has classes that are no plugins, by their labels."""
        passed = passed or {}
        choices = {name: value for name, value in self.recipes[0].items() if name != "learner"}
        choices["loss"] = passed.get(choices["loss"], choices["loss"])
        if self.has("quantile"):
            del choices["loss"]
        return Plan(
            registry=registry,
            learners=[passed.get(recipe["learner"], recipe["learner"]) for recipe in self.recipes],
            choices=choices,
            timing=Timing.of(**self.timing),
            percent=self.percent,
        )

    def resume(self, request: Request, path: Path) -> Plan:
        """The job's plan. Refuse a request that asks for another."""
        registry = self._with_plugins(request.registry, path)
        asked_for = [("learner", each) for each in request.learners]
        asked_for += [("loss", request.choices["loss"])] if "loss" in request.choices else []
        players = (registry.player(*pair) for pair in asked_for if not isinstance(pair[1], str))
        passed = {player.label: player for player in players}
        with state.opening(path):
            for recipe in self.recipes:
                own = passed.get(recipe["learner"]), passed.get(recipe["loss"])
                state.method_from(recipe, registry, *own)
            plan = self.plan(registry, passed)
        given = Plan.of(request)
        _check_methods(plan, given, path, self.has("quantile"))
        timing = Timing.of(
            self.timing["delay"] if request.delay is None else request.delay,
            request.batch or self.timing["batch"],
        )
        asked = timing.as_data() | {"interval": given.percent or self.percent}
        for name, value in (self.timing | {"interval": self.percent}).items():
            if value != asked[name]:
                made = f"{name} {_shown(value)}" if value else f"no {name}"
                raise BadInput(
                    f"{path} was made with {made}, not {name} {_shown(asked[name])}. {_KEEP_TO_IT}"
                )
        return plan

    def _with_plugins(self, given: Registry, path: Path) -> Registry:
        """A state from elsewhere runs no file until it has been passed for that state here."""
        names = {Path(file.path).name for file in given.files}
        missing = [file for file in self.plugins if Path(file).name not in names]
        for file in missing:
            if not (_permit(path, file).exists() and Path(file).is_file()):
                raise BadInput(
                    f"{path} was made with the plugin {file}. Pass it once more with --plugin, "
                    "and the job loads it from then on."
                )
        return Registry([*given.files, *missing]) if missing else given

    def keep_plugins(self, plan: Plan, path: Path) -> None:
        """Those that the learners and the loss come from."""
        used = {
            origin
            for method in plan.methods()
            for origin in method.learner.origins | method.loss.origins
        }
        self.plugins = sorted(file.location for file in plan.registry.files if file.path in used)
        for file in self.plugins:
            with contextlib.suppress(OSError):  # then it has to be passed each time
                _permit(path, file).parent.mkdir(parents=True, exist_ok=True)
                _permit(path, file).touch()

    def read(self, plan: Plan, request: Request) -> Table:
        """Today's file, as the earlier ones were read."""
        schema, target = Schema.from_data(self.schema), request.reading.get("target")
        if target and schema.target and folded(target) != folded(schema.target):
            raise BadInput(
                f"the state was made with the target {schema.target}, not {target}. {_KEEP_TO_IT}"
            )
        reading = request.reading_without_time(self.part_of_time)
        table = read_table(request.table, schema=schema, loss=plan.methods()[0].loss.cls, **reading)
        self.check_keys(table)
        self.schema = table.schema.as_data()
        return table

    def check_keys(self, table: Table) -> None:
        """Outcomes alone may lack some of the keys, and have another name for the time."""
        for role, names in key_columns(table).items():
            own = self.columns.get(role, [])
            given, known = set(map(folded, names)), set(map(folded, own))
            suits_outcomes = bool(given) == bool(known) if role == "time" else given < known
            if not (given == known or (suits_outcomes and not table.names)):
                made = f"--{role} {', '.join(own)}" if own else f"no --{role}"
                found = f"--{role} {', '.join(names)}" if names else "none"
                raise BadInput(
                    f"the state was made with {made}, and {table.path} has {found}. {_KEEP_TO_IT}"
                )
        if not len(table) or self.clock not in (DATES, NUMBERS):
            return
        if self.has_zone is None:
            self.has_zone = _has_zone(table)
        if (clock_of(table), _has_zone(table)) != (self.clock, self.has_zone):
            zone = " with a zone" if self.has_zone else " with no zone" if _has_zone(table) else ""
            raise BadInput(
                f"the state's times are {self.clock}{zone}, and those in column "
                f"{table.time_name} of {table.path} are not. Write them as before."
            )


def read_first(plan: Plan, request: Request) -> Table:
    table = request.read(exact_times=True)
    if not len(table):
        raise BadInput(f"{table.path} has no rows")
    if plan.percent and table.quantile:  # a later day may bring only some of the levels
        Distributions(Keys.of(table)).central(np.zeros(len(table)), plan.percent)
    return table


def key_columns(table: Table) -> dict[str, list[str]]:
    """In the order of `Table.keys`."""
    keys = {role: getattr(table, role) for role in ("issued", "time", "horizon", "quantile")}
    named = {role: [key.name] if key else [] for role, key in keys.items()}
    return {"by": [key.name for key in table.by]} | named


def clock_of(table: Table) -> str:
    if table.time is None:
        return NO_TIMES
    if table.time.values is None:
        return LABELS
    return DATES if table.time.values.dtype.kind == "M" else NUMBERS


def _has_zone(table: Table) -> bool:
    return table.time is not None and table.time.kind == "dates with a zone"


def _check_methods(plan: Plan, given: Plan, path: Path, has_levels: bool) -> None:
    choices = plan.choices | given.choices
    if has_levels:
        choices.pop("loss", None)  # `Plan.sheet` judges it
    elif not plan.registry.player("loss", choices["loss"]).has("gradient"):
        choices["gradient"] = given.choices.get("gradient")
    asked = attrs.evolve(plan, learners=given.learners or plan.learners, choices=choices)
    if len(asked.learners) != len(plan.learners):
        made, other = (" and ".join(map(str, each.learners)) for each in (plan, asked))
        raise BadInput(f"{path} was made with {made}, not {other}. {_KEEP_TO_IT}")
    for method, saved in zip(asked.methods(), plan.methods(), strict=True):
        method.check_is(saved, path)


def _permit(path: Path, plugin: str) -> Path:
    """An empty file in the user's own cache, which says that this state may run this plugin."""
    name = hashlib.sha256(repr((str(path.resolve()), plugin)).encode()).hexdigest()[:32]
    return cache.folder() / "jobs" / name


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
