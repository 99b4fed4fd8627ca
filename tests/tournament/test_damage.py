"""Stored data is checked when it is read, and the same run mends it."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import attrs
import numpy as np
import pytest

import arena
from arena.tournament.store.index import FORMAT

LINEAR = arena.Tournament(["ewa", "exp3"], ["bernoulli"], 3, 400, seeds=2)
FORECASTS = arena.Tournament(["ewa"], ["random-forecasts"], 3, 400, seeds=2, loss="square")
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return {one: one.run(tmp_path_factory.mktemp("sound"), 1) for one in (LINEAR, FORECASTS)}


def read_all(results):
    """Every array of every game."""
    names = "weights", "losses", "paid", "regrets", "drawn", "forecasts", "predictions", "outcomes"
    histories = [results.history(game) for game in results.games]
    arrays = [getattr(history, name) for history in histories for name in names]
    return [*arrays, *map(results.curves, results.cells)]


def zero(path, start=200, length=1000):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def truncate(path):
    path.write_bytes(path.read_bytes()[:-8])


def edit_header(path):
    path.write_bytes(path.read_bytes().replace(b"<f8", b">f8", 1))


@pytest.mark.parametrize(
    ("tournament", "name", "damage"),
    [
        *((LINEAR, name, zero) for name in ("losses", "weights", "paid", "curves")),
        (LINEAR, "drawn", lambda path: zero(path, 128, path.stat().st_size - 128)),
        *((FORECASTS, name, zero) for name in ("forecasts", "predictions", "outcomes", "regrets")),
        (LINEAR, "weights", truncate),
        (LINEAR, "losses", edit_header),
        (LINEAR, "losses", lambda path: zero(path, 20, 30)),
        (LINEAR, "paid", Path.unlink),
        (LINEAR, "paid", lambda path: shutil.rmtree(path.parents[1])),
    ],
)
def test_a_damaged_array_is_never_returned_and_is_played_again(
    tournament, name, damage, sound, tmp_path
):
    folder = shutil.copytree(sound[tournament].folder, tmp_path / "run")
    damage(next(folder.glob(f"games/*/{name}.npy")))
    with pytest.raises(arena.BadInput, match=r"\.npy is (damaged|missing)"):
        read_all(arena.load(folder))
    mended = tournament.run(folder, 1)
    assert (mended.number, mended.played > 0) == (1, True)
    np.testing.assert_equal(read_all(arena.load(folder)), read_all(sound[tournament]))


def test_only_the_damaged_game_is_played_again(sound, tmp_path):
    folder = shutil.copytree(sound[LINEAR].folder, tmp_path / "run")
    zero(next(folder.glob("games/*/weights.npy")))
    assert [LINEAR.run(folder, 1).played for _ in range(2)] == [1, 0]


def test_a_damaged_game_in_the_middle_of_a_batch_is_played_again_alone(tmp_path):
    tournament = arena.Tournament(["uniform"], ["bernoulli"], 2, 10, seeds=300, record="summary")
    before = tournament.run(tmp_path, 1)
    curves = before.curves(before.cells[0])
    (path,) = tmp_path.glob("games/*/curves.npy")
    zero(path, path.stat().st_size // 2 + 200, 8)
    with pytest.raises(arena.BadInput, match="is damaged"):
        before.curves(before.cells[0])
    after = attrs.evolve(tournament, seeds=302).run(tmp_path, 1)
    assert (after.played, after.games[:300]) == (3, before.games)
    assert arena.load(tmp_path, 1).games == before.games
    np.testing.assert_array_equal(after.curves(after.cells[0])[:300], curves)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE batches SET regrets = zeroblob(8) WHERE seed = 1",
        "UPDATE runs SET description = replace(description, '\"scale\": 1.0', '\"scale\": 9.0')",
    ],
)
def test_a_changed_number_in_the_index_is_noticed_and_mended(change, sound, tmp_path):
    folder = shutil.copytree(sound[LINEAR].folder, tmp_path / "run")
    with closing(sqlite3.connect(folder / "index.sqlite")) as index, index:
        assert index.execute(change).rowcount
    with pytest.raises(arena.BadInput, match="sqlite is damaged"):
        arena.load(folder)
    assert LINEAR.run(folder, 1).leaderboard().cells == sound[LINEAR].leaderboard().cells


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: zero(path, 0), lambda path: zero(path, 4096, 8192)]
)
def test_a_lost_index_is_made_anew_and_nothing_is_deleted(damage, sound, tmp_path):
    folder = shutil.copytree(sound[LINEAR].folder, tmp_path / "run")
    arrays = {path.relative_to(folder) for path in folder.glob("games/*/*")}
    damage(folder / "index.sqlite")
    assert LINEAR.run(folder, 1).games == sound[LINEAR].games
    assert all((folder / "damaged-1" / path).exists() for path in arrays)


@pytest.mark.parametrize("name", ["index.sqlite", "lock", "games/chess.txt", "database"])
def test_a_folder_with_someone_elses_files_is_refused(name, tmp_path, write):
    if name == "database":
        with closing(sqlite3.connect(tmp_path / (name := "index.sqlite"))) as theirs:
            theirs.execute("CREATE TABLE people (name)")
    else:
        write({name: "mine"})
    before = (tmp_path / name).read_bytes()
    with pytest.raises(arena.BadInput, match="arena did not write it"):
        LINEAR.run(tmp_path, 1)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["losses", "weights", "paid", "regrets"])
def test_damage_to_a_run_of_format_1_is_noticed_too(name, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    for path in folder.glob(f"games/*/{name}.npy"):
        zero(path, 128, 64)
    with pytest.raises(arena.BadInput, match="is damaged"):
        read_all(arena.load(folder, 1))


def test_a_new_run_in_a_folder_of_format_1_keeps_the_old_ones_whole(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    before = [read_all(arena.load(folder, number)) for number in (1, 2, 3)]
    assert (folder / "index.sqlite").read_bytes() == (FORMAT_1 / "index.sqlite").read_bytes()
    assert LINEAR.run(folder, 1).number == 4
    np.testing.assert_equal([read_all(arena.load(folder, number)) for number in (1, 2, 3)], before)
    with closing(sqlite3.connect(folder / "index.sqlite")) as index:
        assert index.execute("PRAGMA user_version").fetchone() == (FORMAT,)


def test_a_half_read_cursor_does_not_stop_a_run(sound, tmp_path, arena_process):
    folder = shutil.copytree(sound[LINEAR].folder, tmp_path / "run")
    with closing(sqlite3.connect(folder / "index.sqlite")) as reader:
        cursor = reader.execute("SELECT seed FROM games")
        cursor.fetchone()
        done = arena_process("run", "--learner=ftl", "--adversary=greedy", "--out=run")
        assert done.returncode == 0, done.stderr
        assert len(cursor.fetchall()) == 3
        assert len(arena.load(folder).games) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sets a POSIX limit")
def test_300_histories_are_kept_with_few_open_files(tmp_path):
    arena.Tournament(["ewa"], ["bernoulli"], 2, 10, seeds=300).run(tmp_path)
    program = """import resource, sys, arena
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
results = arena.load(sys.argv[1])
histories = [results.history(game) for game in results.games]
print(sum(history.regret == game.regret for history, game in zip(histories, results.games)))"""
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path]) == b"300\n"
