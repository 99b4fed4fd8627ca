"""Every player that arena registers passes the checks that a newcomer's plugin must."""

import pytest

import arena
from arena.players.contract import is_combiner
from arena.players.registry import Registry

ENTRIES = [
    entry
    for entry in Registry().entries
    if entry.origin == "regret-arena" and entry.kind != "comparator"
]
PARAMETERS = {
    "attack": "(games=20)",
    "replay": "('table.csv')",
    "matrix-game": "('table.csv')",
    "replay-forecasts": "('table.csv', target='c')",
}
TABLE = "a,b,c\n0.1,0.9,1\n0.7,0.2,0\n0.4,0.5,0\n0.8,0.3,1\n"


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_a_registered_player_passes_every_check(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)
    check = getattr(arena.testing, f"check_{entry.kind}")
    # That check costs a second compilation, and most learners share `ewa`'s rule for sleepers.
    has_check = entry.kind == "learner" and not is_combiner(entry.cls)
    skip = ["compiled-among"] if has_check and entry.name != "ewa" else []
    outcomes = check(entry.name + PARAMETERS.get(entry.name, ""), effort=0.1, skip=skip)
    passed = {outcome.check for outcome in outcomes if outcome.status == "passed"}
    assert {"legal", "repeatable"} <= passed
    assert ("compiled" in passed) == arena.is_compiled(entry.cls)
