"""Plugin files. Each becomes a module named by its hash, so that two are never confused."""

import functools
import hashlib
import importlib.util
import linecache
import sys
from pathlib import Path
from types import ModuleType

import attrs

from arena.errors import BadInput
from arena.wording import describe_error

_LARGEST = 10_000_000


@attrs.frozen
class PluginFile:
    path: str  # as the user gave it
    source: bytes = attrs.field(repr=False)

    @classmethod
    def read(cls, path: str | Path) -> "PluginFile":
        try:
            with Path(path).open("rb") as file:
                source = file.read(_LARGEST + 1)
        except OSError as error:
            raise BadInput(f"cannot read the plugin file {path}: {error.strerror}") from None
        if len(source) > _LARGEST:
            raise BadInput(f"{path} is over {_LARGEST // 10**6} MB, the limit for a plugin file")
        return cls(str(path), source)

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
    folder = str(Path(location).parent)
    if folder not in sys.path:
        sys.path.append(folder)
    exec(compile(text, location, "exec", dont_inherit=True), vars(module))
    return module
