"""Imports point one way, and heavy libraries wait until they are needed."""

import ast
import functools
import subprocess
import sys
from pathlib import Path

import pytest

import arena
import arena_plugins

LAYERS = [
    {"errors", "wording", "locks", "displays", "portability"},
    {"native", "tables"},
    {"players"},
    {"game"},
    {"workers"},
    {"tournament", "forecasting", "testing", "scaffold"},
    {"report"},
    {"theory"},
    {"cli"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
# A comparator's protocol names what it is given, in annotations that are never evaluated.
ANNOTATIONS = {
    "players/protocols.py imports arena.game.history.History",
    "players/protocols.py imports arena.game.setting.Setting",
}


def imports(node):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif not isinstance(child, ast.expr):
            yield from imports(child)


@functools.cache
def sources(package):
    root = Path(package.__file__).parent
    return {
        path.relative_to(root): ast.parse(path.read_text("utf-8")) for path in root.rglob("*.py")
    }


def test_each_part_imports_only_from_the_parts_below_it():
    wrong = []
    for path, tree in sources(arena).items():
        own = path.parts[0].removesuffix(".py")
        for name in imports(tree) if own in HEIGHT else ():
            top, part, *_ = (*name.split("."), "")
            upward = top == "arena" and part != own and HEIGHT.get(part, 99) >= HEIGHT[own]
            compiler = top in ("numba", "llvmlite") and own != "native"
            if upward or compiler or top == "arena_plugins":
                wrong.append(f"{path.as_posix()} imports {name}")
    assert set(wrong) == ANNOTATIONS
    assert {path.parts[0] for path in sources(arena) if len(path.parts) > 1} <= HEIGHT.keys()


@functools.cache
def import_graph():
    """For each module of arena, those that it imports, in functions and for type checking too."""
    trees = {
        ".".join(["arena", *path.with_suffix("").parts]).removesuffix(".__init__"): tree
        for path, tree in sources(arena).items()
    }

    def module_of(name):
        return name if name in trees else name.rpartition(".")[0]

    graph = {
        name: set(map(module_of, imports(tree))) & trees.keys() for name, tree in trees.items()
    }
    theorems = [f"arena.game.theorems.{name}" for name in ("case", "checker", "tallies")]
    for naming_a_history in ("arena.players.protocols", "arena.game.comparators", *theorems):
        graph[naming_a_history] -= {"arena.game.history", "arena.game.setting"}
    return graph | {"arena": set()}  # it only gathers the public names


def reached_from(module):
    graph, reached, waiting = import_graph(), set(), [module]
    while waiting:
        new = graph[waiting.pop()] - reached
        reached |= new
        waiting.extend(new)
    return reached


@pytest.mark.parametrize("part", sorted(HEIGHT))
def test_no_module_is_in_a_circle_of_imports(part):
    modules = [module for module in import_graph() if module.split(".")[1:2] == [part]]
    assert modules
    assert [module for module in modules if module in reached_from(module)] == []


def test_built_ins_use_only_the_public_names():
    used = {name for tree in sources(arena_plugins).values() for name in imports(tree)}
    assert {name[6:] for name in used if name.startswith("arena.")} <= set(arena.__all__)


def imported_by(line):
    program = f"import sys; from arena.cli import main; {line}; print(); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8")
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("pass", {"numpy", "cyclopts"}),
        ("main(['--help'])", {"numpy"}),
        ("main(['play', 'ftl', 'greedy'])", {"numpy"}),  # its worker plays
        ("main(['list'])", set()),
    ],
)
def test_starting_up_imports_nothing_heavy(line, unneeded):
    heavy = {"numba", "scipy", "hypothesis", "altair", "pyarrow", "pandas", "distributed"}
    assert not (heavy | unneeded) & imported_by(line)


def test_a_tournament_imports_only_the_built_ins_that_play(tmp_path):
    modules = imported_by(f"import arena; arena.Tournament('ftl', 'greedy').run({str(tmp_path)!r})")
    assert "arena_plugins.learners.baselines" in modules
    assert not {"arena_plugins.learners.squint", "arena_plugins.combiners.auto"} & modules


def test_any_public_name_brings_all_that_a_players_code_may_look_up():
    imported_by("import arena; arena.grid; assert {'softmin', 'newton'} < vars(arena).keys()")


def test_every_public_name_exists():
    changes = (Path(__file__).parents[1] / "CHANGELOG.md").read_text("utf-8")
    assert f"## {arena.__version__}\n" in changes
    assert all(getattr(arena, name) is not None for name in arena.__all__)
