"""Plugin files. One is kept as its text, so that it reaches a worker exactly as it was read."""

import functools
import hashlib
import importlib.util
import linecache
import sys
from pathlib import Path
from types import ModuleType

import attrs
import cloudpickle

from arena.errors import BadInput
from arena.wording import describe_error


@attrs.frozen
class PluginFile:
    path: str  # as the user gave it
    source: bytes = attrs.field(repr=False)

    @classmethod
    def read(cls, path: str | Path) -> "PluginFile":
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise BadInput(f"cannot read the plugin file {path}: {error.strerror}") from None

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest()[:16]

    def load(self) -> ModuleType:
        try:
            return _execute(self, str(Path(self.path).absolute()))
        except (Exception, SystemExit) as error:
            raise BadInput(f"{self.path} failed to load: {describe_error(error)}") from error


@functools.cache
def _execute(file: PluginFile, location: str) -> ModuleType:
    module = sys.modules[f"arena_plugin_{file.digest}"] = ModuleType(f"arena_plugin_{file.digest}")
    module.__file__ = location
    text = importlib.util.decode_source(file.source)
    linecache.cache[location] = (len(text), None, text.splitlines(keepends=True), location)
    # As for a script, modules beside the file can be imported.
    folder, before = Path(location).parent, set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        exec(compile(text, location, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(folder))
    for name in sys.modules.keys() - before:
        origin = Path(getattr(sys.modules[name], "__file__", None) or "/")
        home = folder / name.partition(".")[0]
        if origin == home.with_suffix(".py") or home in origin.parents:
            cloudpickle.register_pickle_by_value(sys.modules[name])
    cloudpickle.register_pickle_by_value(module)
    return module
