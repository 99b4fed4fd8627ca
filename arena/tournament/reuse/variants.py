"""Decides which stored games still stand for a run's players, and which must be played anew.

A cell's base key covers what is known before play. What its players read is known only afterwards,
so one base key has a variant for each set of reads, and each variant has a key of its own.
"""

import functools
import json
from collections.abc import Callable, Iterable, Mapping

from arena.players import reads
from arena.tournament.reuse.fingerprints import short_hash
from arena.tournament.reuse.read_log import ReadLog
from arena.tournament.roster import Origins
from arena.tournament.running.steps import Step
from arena.tournament.store.index import Index, Variant
from arena.tournament.store.records import Cell

# Gives the signature that each game's players have now, by the cell's key.
Sign = Callable[[list[Step]], Mapping[str, str]]


class Variants:
    """The variant that each cell of a run has taken."""

    def __init__(self, index: Index, log: ReadLog) -> None:
        self._index, self._log = index, log
        self._chosen: dict[str, tuple[Variant, Origins]] = {}  # by key
        self.uncheckable: set[str] = set()  # the reads that no later run can vouch for

    def choose(self, cells: Mapping[Cell, Origins], sign: Sign) -> dict[str, str]:
        """Map each cell's base key to its variant's key. Cells of built-ins have no variants."""
        stored = {cell: self._index.variants(cell.key) for cell in cells if cells[cell]}
        is_current = functools.cache(self._is_current)  # many cells have the same reads
        current = {c: [v for v in own if is_current(v.reads)] for c, own in stored.items()}
        steps, signatures = [], {}
        for cell, variants in current.items():
            for variant in variants:
                if signed := self._index.signed_game(variant.key):
                    seed, signatures[variant.key] = signed
                    steps.append((cell._replace(key=variant.key), seed))
        now = sign(steps)
        for cell, variants in current.items():
            unused = Variant(short_hash(cell.key, len(stored[cell])), cell.key, "{}")
            variant = next((v for v in variants if now.get(v.key) == signatures.get(v.key)), unused)
            self._chosen[variant.key] = variant, cells[cell]
        return {variant.base: key for key, (variant, _) in self._chosen.items()}

    def _is_current(self, text: str) -> bool:
        return not reads.changed(json.loads(text), self._log.environment)

    def to_store(self, keys: Iterable[str]) -> list[Variant]:
        """These cells' variants, with all that their players have read by now."""
        merged = functools.cache(self._merged)
        chosen = (self._chosen[key] for key in keys if key in self._chosen)
        return [one._replace(reads=merged(one.reads, origins)) for one, origins in chosen]

    def _merged(self, text: str, origins: Origins) -> str:
        earlier, now = json.loads(text), self._log.of(origins)
        differing = [read for read in earlier.keys() & now.keys() if earlier[read] != now[read]]
        merged = earlier | now | dict.fromkeys(differing, reads.UNKNOWN)
        self.uncheckable |= {read for read, value in merged.items() if value == reads.UNKNOWN}
        return json.dumps(merged, sort_keys=True)
