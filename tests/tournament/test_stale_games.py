"""Whatever a player reads, a change in it is played anew, and nothing else is."""

import os
import sqlite3
from contextlib import closing

import pytest

import arena
from samples import ROUNDS, fixed, installed, with_path

READ = "float(Path({}).read_text())"
ARROW = "import pyarrow.csv as csv\ndef read(name): return csv.read_csv(name)[0][0].as_py()"
HELPER = {"kit/__init__.py": "", "kit/rates.py": "SHARE = VALUE"}
# Each is an expression for the share, what the plugin needs for it, and the files that hold it.
LATE_READS = {
    "file": (READ.format("'sh' + 'are'.lower()"), "", {"share": "VALUE"}),
    "variable": ("float(os.getenv('SHARE'))", "", {}),
    "every variable": ("float(dict(os.environ)['SHARE'])", "", {}),
    "computed import": ("importlib.import_module('kit.' + 'rates').SHARE", "", HELPER),
    "relative import": (
        "kit.late.share()",
        "import kit.late",
        HELPER | {"kit/late.py": "def share():\n    from . import rates\n    return rates.SHARE"},
    ),
    "installed package": (
        "__import__('rates').SHARE",
        "",
        {"site-packages/rates.py": "__version__ = '1'\nSHARE = VALUE"},
    ),
    "script": (
        "runpy.run_path('sh' + 'are.py'.lower())['X']",
        "import runpy",
        {"share.py": "X = VALUE"},
    ),
    "listing": ("max(float(name) for name in os.listdir('shares'))", "", {"shares/VALUE": ""}),
    "existence": ("0.5 if Path(str(0.5)).exists() else 0.25", "", {"VALUE": ""}),
    "library in C": ("read('share.csv')", ARROW, {"share.csv": "x\nVALUE\n"}),
    "program": (
        "float(subprocess.check_output([sys.executable, '-S', 'sh' + 'are.py'.lower()]))",
        "import subprocess",
        {"share.py": "print(VALUE)"},
    ),
}
EARLY_READS = {
    "a default": ({"parameters": ", file='share'", "setup": f"self.x = {READ.format('file')}"}, ""),
    "a list": (
        {"parameters": ", files=()", "setup": f"self.x = {READ.format('files[0]')}"},
        "(files=['share'])",
    ),
    "the top of the file": (
        {"top": f"X = {READ.format(repr('share'))}", "setup": "self.x = X"},
        "",
    ),
    "a name that only a library in C sees": (
        {"top": ARROW, "setup": "self.x = read('s-hare.csv'.replace('-', ''))"},
        "",
    ),
}


def shares(results):
    """By learner, the sum of its weights on expert 0."""
    return {game.learner: results.history(game).weights[:, 0].sum() for game in results.games}


@pytest.fixture
def run(tmp_path, arena_process):
    """Gives the shares, and how many games the command played."""

    def run_once(*learners, plugins=("mine.py",), **variables):
        flags = [f"--learner={name}" for name in learners or ["fixed"]]
        flags += [f"--plugin={file}" for file in plugins]
        flags += ["--adversary=alternating", "--experts=2", f"--rounds={ROUNDS}", "--out=out"]
        done = arena_process("run", *flags, env=with_path(tmp_path / "site-packages") | variables)
        assert done.returncode == 0, done.stderr
        played = int(done.stderr.partition("Played ")[2].split()[0])
        return shares(arena.load(tmp_path / "out")), played

    return run_once


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """The same for one learner, in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")

    def run_once(learner="fixed", plugin="mine.py"):
        results = arena.Tournament(learner, "alternating", 2, ROUNDS, plugins=plugin).run()
        return shares(results)[learner], results.played

    return run_once


@pytest.mark.parametrize("way", LATE_READS)
def test_a_change_in_what_is_read_late_in_a_game_is_played_anew(way, run_here, write, monkeypatch):
    share, top, files = LATE_READS[way]
    write({"mine.py": fixed(f"({share}) if self.round == {ROUNDS - 1} else 0", top)})
    for value in ("0.25", "0.5"):
        write({k.replace("VALUE", value): v.replace("VALUE", value) for k, v in files.items()})
        monkeypatch.setenv("SHARE", value)
        assert run_here() == (float(value), 1)
    assert run_here() == (0.5, 1 if way == "program" else 0)


@pytest.mark.parametrize("way", EARLY_READS)
def test_a_change_in_what_a_player_is_built_from_is_played_anew(way, run_here, write):
    parts, parameters = EARLY_READS[way]
    write({"mine.py": fixed("self.x", **parts)})
    for value, played in [(0.25, 1), (0.5, 1), (0.25, 0)]:
        write({"share": str(value), "share.csv": f"x\n{value}\n"})
        assert run_here(f"fixed{parameters}") == (ROUNDS * value, played)


def test_a_database_that_a_player_queries_counts(run_here, write, tmp_path):
    query = "sqlite3.connect('-x.db'.strip('-')).execute('PRAGMA user_version').fetchone()[0] / 4"
    write({"mine.py": fixed(f"{query} if self.round == 39 else 0", "import sqlite3")})
    for quarters in (1, 2):
        with closing(sqlite3.connect(tmp_path / "x.db")) as database:
            database.execute(f"PRAGMA user_version = {quarters}")
        assert run_here() == (quarters / 4, 1)


def test_a_plugin_package_that_is_edited_within_one_second_is_played_anew(run, write, tmp_path):
    """Python itself would go on using the bytecode, since the size and the second are the same."""
    source = fixed(
        "late() if self.round == 39 else 0", "def late():\n    from . import a\n    return a.X"
    )
    write(installed("fixed", source))
    helper = tmp_path / "site-packages/fixed/a.py"
    for value, nanoseconds in [(0.1, 0), (0.9, 900_000_000)]:
        helper.write_text(f"X = {value}")
        os.utime(helper, ns=(0, 10**18 + nanoseconds))
        assert run(plugins=(), PYTHONDONTWRITEBYTECODE="") == ({"fixed": value}, 1)
        (bytecode,) = helper.parent.glob("__pycache__/a.*")
        os.utime(bytecode, ns=(0, 10**18 + 500_000_000))


def test_a_module_that_appears_beside_the_plugin_counts(run_here, write):
    late = """def late():
    try: import settings
    except ImportError: return 0.25
    return 0.5"""
    write({"plugins/mine.py": fixed("late() if self.round == 39 else 0", late)})
    assert run_here(plugin="plugins/mine.py") == (0.25, 1)
    write({"plugins/settings.py": ""})
    assert run_here(plugin="plugins/mine.py") == (0.5, 1)


def test_what_the_top_of_a_file_sets_in_a_library_counts(run, write):
    for digits in (1, 2):
        top = f"import decimal\ndecimal.getcontext().prec = {digits}"
        write({"mine.py": fixed("float(decimal.Decimal(1) / 3) if self.round == 39 else 0", top)})
        assert run() == ({"fixed": round(1 / 3, digits)}, 1)


def test_only_the_games_of_the_player_that_changed_are_played_anew(run, write):
    other = """class Other:
    def predict(self): return [VALUE, 1 - VALUE]
    def update(self, losses): pass"""
    both = fixed("0.5", other).replace('"fixed": Fixed', '"fixed": Fixed, "other": Other')
    write({"two.py": fixed(READ.format("'share'"), name="reader"), "share": "1"})
    learners, files = ["fixed", "other", "reader", "uniform"], ["mine.py", "two.py"]
    for source, played in [(both, 4), ("# a comment\n" + both, 0)]:
        write({"mine.py": source.replace("VALUE", "0.25")})
        assert run(*learners, plugins=files)[1] == played
    write({"mine.py": both.replace("VALUE", "0.75"), "share": "0"})
    assert run(*learners, plugins=files) == (
        {"fixed": 20, "other": 30, "reader": 0, "uniform": 20},
        2,
    )


def test_a_players_own_log_and_scratch_files_are_no_input(run_here, write):
    top = """import tempfile, time
def work():
    with open('log.txt', 'a') as log: log.write('played')
    with tempfile.NamedTemporaryFile('w', delete=False) as file: file.write('0.5')
    share = float(Path(file.name).read_text())
    os.remove(file.name)
    return share"""
    write({"mine.py": fixed("work()", top, setup="self.started = time.perf_counter()")})
    assert [run_here() for _ in range(2)] == [(20, 1), (20, 0)]


def test_a_file_that_a_player_opens_itself_may_not_change_in_mid_run(tmp_path):
    (share := tmp_path / "share").write_text("0.5")

    class Reader:
        def predict(self):
            return [first := float(share.read_text()), 1 - first]

        def update(self, losses):
            pass

    class Editor:
        played = 0

        def choose(self, weights):
            self.played += 1
            if self.played == 35:  # in a way that no watch sees, as another program would
                os.truncate(share, 1)
            return [1, 0]

    with pytest.raises(arena.BadInput, match="share changed during the run"):
        arena.Tournament([Reader], [Editor], 2, 40).run(tmp_path / "out", workers=1)
    assert arena.load(tmp_path / "out").games == []


def test_the_value_of_a_variable_is_not_stored(run, write, tmp_path):
    write({"mine.py": fixed("len(os.environ['TOKEN']) / 100")})
    run(TOKEN="very-secret")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("out/index*"))
    assert b"TOKEN" in stored
    assert b"very-secret" not in stored


@pytest.mark.parametrize("way", ["file", "variable", "computed import", "library in C"])
def test_one_process_that_loads_a_plugin_again_sees_the_change(way, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    share, top, files = LATE_READS[way]
    write({"mine.py": fixed("X", f"{top}\nX = {share}")})
    for value in ("0.25", "0.5"):
        write({name: text.replace("VALUE", value) for name, text in files.items()})
        monkeypatch.setenv("SHARE", value)
        assert arena.play("fixed", [[1, 0]], plugins=["mine.py"]).regret == float(value)
