"""A tournament, and how one is read from TOML."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from arena.errors import BadInput
from arena.players.player import parameters_of
from arena.players.registry import Entry, read_player
from arena.portability import as_file_name
from arena.tournament.entrants import one_by_one
from arena.tournament.keys import TournamentKeys, several
from arena.tournament.metrics import by_name, rooted
from arena.tournament.shipped import shipped_tournaments
from arena.wording import fold, suggestion

if TYPE_CHECKING:
    from arena.tournament.results import Results


@attrs.frozen
class Tournament(TournamentKeys):
    """A tournament, in which every learner plays every adversary at every size. `run` plays it.

    A player is a name such as "ewa(eta=0.1)", a class, or a pair of either and its parameters. A
    dictionary gives players labels, and `arena.grid(…)` as a parameter sweeps it. `experts` and
    `rounds` are each one number or several. A pairing with a random player plays `seeds` games.

    `record` is "full" to store every round, or "summary" for regret curves alone. `against` is the
    comparator. `metrics` are functions from a history to a number, by name. `theorems` says on
    which games the learners' theorems are judged: "all", a "sample", or "auto", which samples only
    for built-in learners. `time_limit` is in seconds for one move, and `memory_limit` in gigabytes
    for one worker. The ranges, `loss`, `gradient` and `delay` are as in `arena.play`.
    """

    @classmethod
    def from_file(cls, source: str | Path, **overrides: Any) -> "Tournament":
        """Return the tournament in a TOML file, or a shipped one by its name.

        `overrides` replace its keys. Paths in a file are relative to that file.
        """
        path = _locate(source)
        keys = _read_keys(path)
        if "plugins" in keys:
            files = several(keys["plugins"])
            keys["plugins"] = [str(path.parent / f) if isinstance(f, str) else f for f in files]
        if "adversaries" in keys and path.parent != Path():
            keys["adversaries"] = [_rooted(s, path.parent) for s in several(keys["adversaries"])]
        if "plugins" in overrides:
            overrides["plugins"] = [*keys.get("plugins", ()), *several(overrides["plugins"])]
        metrics = {n: rooted(m, path.parent) for n, m in by_name(keys.get("metrics", ())).items()}
        overrides["metrics"] = metrics | by_name(overrides.get("metrics", ()))
        keys = {"name": path.stem, **keys, **overrides}
        for key in ("learners", "adversaries"):
            if key not in keys:
                raise BadInput(f'{path} names no {key}: add a line such as {key} = ["…"]')
        try:
            return cls(**keys)
        except BadInput as error:
            raise BadInput(f"{source}: {error}") from None

    def joined_by(self, entries: Iterable[Entry]) -> "Tournament":
        """With these players added, if they need no parameter and are not in it already."""
        sides = {"learner": [*self.learners], "adversary": [*self.adversaries]}
        for entry in (entry for entry in entries if entry.kind in sides):
            parameters = parameters_of(entry.cls, entry.kind).values()
            named = {fold(read_player(one)[0].name) for _, one in one_by_one(sides[entry.kind])}
            if fold(entry.name) not in named and all(p.default is not p.empty for p in parameters):
                sides[entry.kind].append(entry.name)
        return attrs.evolve(self, learners=sides["learner"], adversaries=sides["adversary"])

    def run(
        self, out: str | Path | None = None, workers: int | None = None, cluster: object = None
    ) -> "Results":
        """Play the games that the folder `out` (runs/NAME unless given) does not hold yet.

        It returns the `Results`. It starts at most `workers` processes, or one for each core, and
        fewer if there is little work. `cluster` is a dask scheduler's address, or a `Client`.
        """
        from arena.tournament.runner import run_tournament

        return run_tournament(self, Path(out or default_folder(self)), workers, cluster)


def default_folder(tournament: Tournament) -> Path:
    return Path("runs", as_file_name(tournament.name))


def _locate(source: str | Path) -> Path:
    shipped = shipped_tournaments("**/*.toml")
    if Path(source).is_file():
        return Path(source)
    for name, path in shipped.items():
        if fold(name) == fold(str(source)):
            return path
    if Path(source).suffix or Path(source).exists():
        raise BadInput(f"there is no tournament file {source}")
    raise BadInput(f"no tournament is named {source}. {suggestion(str(source), shipped)}")


def _read_keys(path: Path) -> dict[str, Any]:
    if path.stat().st_size > 2**20:
        raise BadInput(f"{path} is over 1 MB, which no tournament file is")
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    known = {fold(name): name for name in attrs.fields_dict(Tournament)}
    for key in written:
        if fold(key) not in known:
            raise BadInput(f"{path} has an unknown key, {key}. {suggestion(key, known.values())}")
    keys = {known[fold(key)]: value for key, value in written.items()}
    if len(keys) < len(written):
        raise BadInput(f"{path} gives one key twice, in two spellings")
    return keys


def _rooted(given: Any, folder: Path) -> object:
    """Rewrite replay("losses.csv") to name the file that lies beside the tournament file."""
    if isinstance(given, dict):
        return {label: _rooted(player, folder) for label, player in given.items()}
    spec, _ = read_player(given)
    values = [one for value in spec.values for one in several(value)]
    files = {one: str(folder / one) for one in values if _is_file_in(folder, one)}
    if not isinstance(given, str):
        named = {k: files.get(v, v) if isinstance(v, str) else v for k, v in given[1].items()}
        return _rooted(given[0], folder), named
    for name, path in files.items():
        for quote in "\"'":
            given = given.replace(f"{quote}{name}{quote}", f"{quote}{path}{quote}")
    return given


def _is_file_in(folder: Path, name: object) -> bool:
    return isinstance(name, str) and bool(name) and (folder / name).is_file()
