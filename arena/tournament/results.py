"""A stored run, and `arena.load`. Opening one runs none of its code."""

import bisect
import contextlib
import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from arena import displays
from arena.errors import BadInput
from arena.game.commands import play_command
from arena.game.comparators import EXPERT_BOUND, CheckedComparator, ComparatorLike, named
from arena.game.game import SUMMARY_COLUMNS, Record
from arena.game.history import History
from arena.game.match import Match
from arena.game.setting import Setting
from arena.game.settings.choice import for_learner, setting_of
from arena.game.settings.forecasts import ForecastSetting
from arena.game.settings.linear import LinearSetting
from arena.game.summaries import curve_of
from arena.players.player import Player
from arena.players.registry import Registry
from arena.players.sources import PluginFile
from arena.tournament import frames
from arena.tournament.entrants import from_label
from arena.tournament.keys import game_seeds
from arena.tournament.ranking.leaderboard import Leaderboard, rank
from arena.tournament.ranking.theorems import TheoremRow
from arena.tournament.selection import chosen_cells
from arena.tournament.store import description, format_1
from arena.tournament.store.arrays import ArrayReader, DamagedArray
from arena.tournament.store.cell_games import CellGames, CellId, records_of
from arena.tournament.store.findings import Findings, without_failures
from arena.tournament.store.index import Index
from arena.tournament.store.records import Cell, GameRecord, StoredGames
from arena.wording import count

if TYPE_CHECKING:
    from altair.typing import ChartType


class MetricFailure(NamedTuple):
    metric: str
    game: GameRecord
    reason: str


class Results:
    """A stored run of a tournament. `Tournament.run` and `arena.load` return one.

    `cells` has a `Cell` for each learner, adversary and size. `setbacks` lists the games that were
    forfeited or skipped, and `metric_failures` the metrics that failed. `spec` holds the
    tournament's keys, `folder` is where the run is stored, and `number` is its number there.
    `played` counts the games that the call which returned it had to play, and `unplayed` those
    that an interrupted run still lacks.
    """

    def __init__(
        self,
        index: Index,
        number: int,
        plugins: Sequence[str | Path | PluginFile | type],
        players: Iterable[Player] = (),
        played: int = 0,
    ) -> None:
        """`plugins` and `players` are the code for replays, as far as the caller has it."""
        stored = index.description(number)
        self.folder = index.folder.absolute()
        self.number, self.played = number, played
        self.spec: dict[str, Any] = stored["spec"]
        for key, default in (("delay", 0), ("metrics", {}), ("theorems", "auto")):
            self.spec.setdefault(key, default)  # format 1 had none of these
        self.versions: dict[str, str] = stored["versions"]
        self.fingerprints: dict[str, dict[str, str]] = stored["fingerprints"]
        self._classes: dict[str, str] = stored["classes"]
        self.entrants = description.entrants(stored)  # by kind and label
        self._stored = stored
        self._against = description.comparator_title(stored)
        self._plugins = tuple(plugin for plugin in plugins if not isinstance(plugin, type))
        self._given_classes = {one.__name__: one for one in plugins if isinstance(one, type)}
        self._players = {(player.kind, player.label): player for player in players}

        cells = description.cells(stored)
        seeds = game_seeds(self.spec["seed"], self.spec["seeds"])
        self._outcomes = {c[:4]: index.outcomes(c, c.seeds(seeds), stored["limits"]) for c in cells}
        self.refused_bounds: dict[str, str] = {}  # why a declared bound is not used, by learner
        self.refused_theorems: dict[tuple[str, str], str] = {}  # the same, by learner and name
        self.metric_failures: list[MetricFailure] = []
        self._games = {
            cell: CellGames.from_stored(stored, [*self._special_games(cell, stored)])
            for cell, stored in self._outcomes.items()
        }
        self._game_count = sum(len(games.seeds) for games in self._games.values())
        self.unplayed = sum(len(cell.seeds(seeds)) for cell in cells) - self._game_count
        special = [game for games in self._games.values() for game in games.special]
        self.setbacks = [game for game in special if game.status != "ok"]
        for game in special if self.refused_theorems else ():
            for name in game.theorems:
                if (game.learner, name) in self.refused_theorems:
                    game.theorems[name] = None
        self.cells = [
            c._replace(bound=None, bound_curve=()) if c.learner in self.refused_bounds else c
            for c in cells
        ]
        self._cells_by_id = {cell[:4]: cell for cell in self.cells}

    def _special_games(self, cell: CellId, stored: list[StoredGames]) -> Iterator[GameRecord]:
        """It also notes what is wrong with the games' bounds, theorems and metrics."""
        for games in stored:
            if games.status != "ok":
                yield from records_of(cell, games)
            elif games.reason:
                self.refused_bounds.setdefault(cell[0], games.reason)
            if games.findings:
                records = records_of(cell, games)
                yield from (self._with_findings(game, games.findings) for game in records)

    def _with_findings(self, game: GameRecord, findings: str) -> GameRecord:
        metrics, theorems = Findings.from_text(findings)
        game = game._replace(metrics=without_failures(metrics), theorems=without_failures(theorems))
        for name, value in metrics.items():
            if isinstance(value, str):
                self.metric_failures.append(MetricFailure(name, game, value))
        for name, refusal in theorems.items():
            if isinstance(refusal, str):
                self.refused_theorems.setdefault((game.learner, name), refusal)
        return game

    @functools.cached_property
    def games(self) -> list[GameRecord]:
        """A `GameRecord` for every game, cell by cell and seed by seed."""
        return [game for cell in self.cells for game in self.games_of(cell)]

    def games_of(self, cell: Cell) -> list[GameRecord]:
        """Return the cell's games: one for each seed, or just one if neither player is random."""
        return self._games[cell[:4]].records(cell[:4])

    def select(
        self,
        learners: str | Iterable[str] | None = None,
        adversaries: str | Iterable[str] | None = None,
        experts: int | Iterable[int] | None = None,
        rounds: int | Iterable[int] | None = None,
        among: Sequence[Cell] | None = None,
    ) -> list[Cell]:
        """Return the cells of these players and sizes, out of `among` or else out of all.

        Each choice is one value or several. Name a player by its label or its exact name. A grid's
        label chooses all its players.
        """
        wanted = dict(zip(Cell._fields, (learners, adversaries, experts, rounds), strict=False))
        return chosen_cells(self.cells if among is None else among, wanted, self.entrants)

    def to_frame(self, library: str = "pandas") -> Any:
        """Return a "pandas" or "polars" frame of the games, with their metrics and parameters."""
        games = {cell: self.games_of(cell) for cell in self.cells}
        return frames.of_games(games, self.entrants, self.spec["metrics"], library)

    def curves_frame(self, library: str = "pandas", **choices: Any) -> Any:
        """Return a frame with the regret of each finished game at each checkpoint.

        `library` is "pandas" or "polars", and `choices` are the arguments of `select`.
        """
        curves = (
            frames.Curves(cell, self.games_of(cell), self.checkpoints(cell), self.curves(cell))
            for cell in self.select(**choices)
        )
        return frames.of_curves(curves, self.entrants, library)

    def to_latex(self, y: str = "regret", **choices: Any) -> str:
        """Return a LaTeX table of the mean of `y`, which is "regret", "loss" or a metric's name.

        It has a row for each learner, and a column for each adversary and size. `choices` are the
        arguments of `select`, `against` for another comparator, `digits` for the decimals, and
        `best` for what is bold: "lowest", "highest" or None.
        """
        return displays.show("settings_table", self, y, **choices)

    @property
    def command(self) -> str:
        """The command that repeats the run. It is Python if players were given as classes."""
        return description.command(self._stored, str(_from_here(self.folder)))

    def replay_command(self, game: GameRecord | TheoremRow) -> str:
        """Return the command that replays one game. It reads losses that a search has stored."""
        learner = self.entrants["learner"][game.learner].name
        adversary = self._table_player(game) or self.entrants["adversary"][game.adversary].name
        return play_command(game, learner, adversary, self.spec, self._classes)

    def _outcome(self, game: GameRecord | TheoremRow) -> StoredGames | None:
        stored = self._outcomes.get((game.learner, game.adversary, game.experts, game.rounds), [])
        at = bisect.bisect(stored, game.seed, key=lambda games: games.seed) - 1
        return stored[at].only(game.seed) if at >= 0 and game.seed in stored[at].seeds else None

    def _table_player(self, game: GameRecord | TheoremRow) -> str:
        """The name of an adversary that plays the game's stored table, if it has one."""
        if not ((outcome := self._outcome(game)) and (table := self._arrays().table(outcome))):
            return ""
        stretches = table.is_unit and self.spec["loss_range"] not in (None, [0, 1])
        file = json.dumps(_from_here(table.path).as_posix(), ensure_ascii=False)
        return f"replay({file}, unit_losses=True)" if stretches else f"replay({file})"

    def leaderboard(self, against: ComparatorLike | None = None) -> Leaderboard:
        """Return the `Leaderboard`. Ranking `against` another comparator reads every history."""
        if (against := named(against)) and against != self._against.label:
            comparator = CheckedComparator.find(Registry(self._plugins), against)
            if str(comparator) != self._against.label:
                games = dict(self._rescored(cell, comparator) for cell in self.cells)
                return rank(games, self.spec, comparator.title)
        return rank({cell: self._games[cell[:4]] for cell in self.cells}, self.spec, self._against)

    def _rescored(self, cell: Cell, comparator: CheckedComparator) -> tuple[Cell, CellGames]:
        games, arrays = [], self._arrays()  # opening the files costs more than reading a game
        for game in self.games_of(cell):
            if game.status == "ok":
                game = game._replace(regret=comparator.regret(self._history(game, arrays)))
            if game.status == "ok" and game.regret is None:
                reason = f"{comparator.description} is undefined in this game"
                game = game._replace(status="skipped", blame="engine", reason=reason)
            games.append(game)
        bound = self._bound(cell, cell.rounds, comparator)
        return cell._replace(bound=bound), CellGames.from_records(games)

    def curves(self, cell: Cell) -> np.ndarray:
        """Return the regret curves of the cell's finished games: an array (games, 3, checkpoints).

        The three rows are the regret against the best expert at each of `checkpoints(cell)`, and
        the lowest and the highest regret since the previous checkpoint.
        """
        arrays = self._arrays()
        curves = [arrays.curves(own) for own in self._outcomes[cell[:4]] if own.status == "ok"]
        return np.concatenate([np.empty((0, 3, len(cell.checkpoints))), *curves])

    def checkpoints(self, cell: Cell) -> np.ndarray:
        """Return the rounds at which the cell's curves are kept. The last is its horizon."""
        return cell.checkpoints.copy()

    def history(self, game: GameRecord) -> History:
        """Return a game's `History`. If only its curve was stored, the game is played again."""
        return self._history(game, self._arrays())

    def _history(self, game: GameRecord, arrays: ArrayReader) -> History:
        outcome = self._outcome(game)
        if outcome is None or outcome.status != "ok":
            why = outcome.reason if outcome else "it is not one of this run's games"
            raise BadInput(f"that game has no history: {why}")
        if self.spec["record"] == "full":
            return self._read(game, outcome, arrays)
        recorded, history = arrays.curves(outcome)[0], self._replay(game, outcome)
        # Not bit for bit, since another machine's logarithm may round the other way.
        tolerance = 1e-9 * np.abs(recorded[np.isfinite(recorded)]).max(initial=0)
        replayed = curve_of(history.regrets, self._cells_by_id[game[:4]].checkpoints)
        if not np.allclose(replayed, recorded, 0, tolerance, equal_nan=True):
            raise BadInput(
                f"{game.learner} against {game.adversary} no longer plays as it was recorded: "
                "a plugin or a data file has changed, or a player is random without saying so"
            )
        return history

    def _arrays(self) -> ArrayReader:
        kind = ForecastSetting if self.spec["loss"] else LinearSetting
        return ArrayReader(self.folder / "games", kind.dealt_columns)

    def _read(self, game: GameRecord, outcome: StoredGames, arrays: ArrayReader) -> History:
        cell = self._cells_by_id[game[:4]]
        setting = for_learner(self._setting, is_bandit=cell.feedback == "bandit")
        names = [*SUMMARY_COLUMNS, *setting.columns(game.experts, ((), ()))]
        record: Record = {name: arrays.read(outcome, name) for name in names}
        if outcome.checked == format_1.CHECKED and not format_1.is_consistent(record, outcome):
            raise DamagedArray(self.folder / "games" / outcome.folder, "is damaged")
        return History(
            learner=game.learner,
            adversary=game.adversary,
            setting=setting,
            seed=game.seed,
            means=arrays.means(outcome),
            expert_names=cell.expert_names,
            guarantee=functools.partial(self._bound, cell),
            plugins=self._plugins,
            **record,
        )

    def _bound(self, cell: Cell, t: int, against: CheckedComparator | None = None) -> float | None:
        """From what was stored. A bound only grows, so a later checkpoint's holds too."""
        if against and str(against) == self._against.label and t == cell.rounds:
            return cell.bound
        covered = against is None or against.covered_by(self._setting) == EXPERT_BOUND
        if not (covered and cell.bound_curve):
            return None
        return cell.bound_curve[np.searchsorted(self.checkpoints(cell), t)]

    def _player(self, kind: str, label: str) -> Player:
        if (kind, label) not in self._players:
            entrant = self.entrants.get(kind, {}).get(label) or from_label(label)
            cls = self._given_classes.get(entrant.base)
            try:
                is_pair = cls or entrant.name in self._classes
                given = (cls or entrant.base, entrant.arguments()) if is_pair else entrant.name
                self._players[kind, label] = Registry(self._plugins).player(kind, given)
            except BadInput as error:
                raise BadInput(
                    f"this needs the code of {label}: pass its file or class in `plugins` ({error})"
                ) from None
        return self._players[kind, label]

    @functools.cached_property
    def _setting(self) -> Setting:
        spec, loss = self.spec, None
        if spec["loss"]:
            try:
                loss = self._player("loss", spec["loss"])
            except BadInput as error:
                loss = Player("loss", spec["loss"], _AbsentLoss, {"reason": str(error)})
        ranges = spec["loss_range"], spec["outcome_range"]
        return setting_of(ranges[0], loss, spec["gradient"], ranges[1], spec["delay"])

    def _replay(self, game: GameRecord, outcome: StoredGames) -> History:
        self._arrays().check_table(outcome)
        adversary = self._player("adversary", self._table_player(game) or game.adversary)
        players = self._player("learner", game.learner), adversary
        history = Match(*players, game.experts, game.rounds, game.seed, self._setting).play()
        names = self._cells_by_id[game[:4]].expert_names
        labels: dict[str, Any] = {"learner": game.learner, "adversary": game.adversary}
        return attrs.evolve(history, **labels, expert_names=names, plugins=self._plugins)

    def plot(self, **choices: object) -> "ChartType":
        """Return an Altair chart of the regret curves or, given `x` or `y`, of a sweep.

        `learners`, `adversaries`, `experts` and `rounds` choose the games, and `log` says whether
        the vertical axis is logarithmic. In a sweep, `x` is "experts", "rounds" or a parameter such
        as "learner.eta", and `y` is "regret", "loss" or a metric's name. A sweep also takes `log_x`
        and `against`.
        """
        is_sweep = "x" in choices or "y" in choices
        return displays.show("sweep_chart" if is_sweep else "results_chart", self, **choices)

    def _repr_html_(self) -> str:
        return self.leaderboard()._repr_html_()

    def __repr__(self) -> str:
        return f"<Results of run {self.number} in {self.folder}: {count(self._game_count, 'game')}>"


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


class _AbsentLoss:
    """Lets a history open without its loss plugin, up to the point where the loss is needed."""

    gradient = value = staticmethod(lambda prediction, outcome: None)

    def __init__(self, reason: str) -> None:
        raise ValueError(reason)


def load(
    folder: str | Path, run: int | None = None, plugins: Iterable[str | Path | type] = ()
) -> Results:
    """Return the `Results` of the latest run in a folder, or of an earlier `run` by its number.

    `plugins` are files or classes. They are needed only to replay games that were recorded as
    summaries, and to use a comparator that is in a file.
    """
    with contextlib.closing(Index(Path(folder))) as index:
        latest = index.runs()
        if not 1 <= (number := latest if run is None else run) <= latest:
            raise BadInput(
                f"{folder} holds {count(latest, 'run')}, and none has the number {number}"
            )
        return Results(index, number, list(plugins))
