"""Writes a new plugin from a template, in which it is called `new-player`."""

import keyword
import re
import sys
from importlib import metadata, resources
from pathlib import Path

from arena.errors import BadInput
from arena.players.registry import Registry
from arena.wording import fold

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST = 60


def write_plugin(kind: str, given: str, package: bool) -> tuple[str, list[Path]]:
    """Return the player's name and the files made, the plugin first. Nothing is overwritten."""
    given = given.removesuffix(".py")
    if not (len(given) <= _LONGEST and _NAME.fullmatch(given)):
        raise BadInput(
            f"{given[:100]!r} cannot be a name: use up to {_LONGEST} letters from a to z, "
            "digits and hyphens, starting with a letter, as in my-learner"
        )
    words = re.split(r"[-_]|(?<=[a-z])(?=[A-Z])", given)
    name, module = "-".join(words).lower(), "_".join(words).lower()
    cls = "".join(word[0].upper() + word[1:] for word in words)
    folder = Path(name if package else "")
    files = {folder / f"{module}.py": f"{kind}.py.txt"}
    if package:
        files[folder / "pyproject.toml"] = "pyproject.toml.txt"
        files[folder / "tests" / f"test_{module}.py"] = "test.py.txt"
    made = folder if package else next(iter(files))
    if made.exists() or made.is_symlink():
        raise BadInput(f"{made} exists, and arena will not overwrite it: choose another name")
    _refuse_if_taken(kind, name, module, cls)
    spellings = {"new-player": name, "new_player": module, "NewPlayer": cls}
    for path, template in files.items():
        text = (resources.files(__name__) / "templates" / template).read_text("utf-8")
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(re.sub("|".join(spellings), lambda found: spellings[found[0]], text))
    return name, list(files)


def _refuse_if_taken(kind: str, name: str, module: str, cls: str) -> None:
    advice = f"choose another, such as my-{name}"
    kind = "learner" if kind == "combiner" else kind  # they share their names
    for entry in Registry().of_kind(kind):
        if fold(entry.name) == fold(name):
            raise BadInput(f"{entry.origin} already has the {kind} {entry.name}: {advice}")
    # A file named like a module would be imported in that module's place.
    modules = {*sys.stdlib_module_names, *metadata.packages_distributions(), "arena"}
    if module in modules or keyword.iskeyword(module) or keyword.iskeyword(cls):
        raise BadInput(f"Python already uses the name {module}: {advice}")
