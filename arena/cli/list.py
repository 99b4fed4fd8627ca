import textwrap
from typing import Any

from arena.cli import output
from arena.cli.options import Json, Plugins
from arena.errors import BadInput
from arena.players.contract import is_combiner
from arena.players.player import parameters_of
from arena.players.registry import Entry, Registry
from arena.report import text
from arena.tournament.shipped import shipped_tournaments

_TITLES = {
    "learner": "Learners",
    "adversary": "Adversaries",
    "loss": "Losses",
    "comparator": "Comparators",
}


def command(*, plugins: Plugins = (), json: Json = False) -> None:
    """List the learners, adversaries, losses, comparators and shipped tournaments."""
    registry = Registry(plugins)
    described, faults = [], [*registry.faults]
    for entry in registry.entries:
        try:
            described.append(_describe(entry, registry.unique_name(entry)))
        except BadInput as fault:  # its module is imported only now
            faults.append(str(fault))
            output.note(faults[-1])
    groups = {
        title: [entry for entry in described if entry["kind"] == kind]
        for kind, title in _TITLES.items()
    }
    groups["Tournaments"] = [
        {"name": name, "summary": path.read_text("utf-8").partition("\n")[0].lstrip("# ")}
        for name, path in shipped_tournaments().items()
    ]
    if json:
        output.show_json({**{k.lower(): v for k, v in groups.items()}, "faults": faults})
    else:
        learners = groups.pop("Learners")
        groups = {
            "Learners": [entry for entry in learners if not entry["needs_forecasts"]],
            "Learners for forecasts only": [e for e in learners if e["needs_forecasts"]],
            **groups,
        }
        output.show("\n\n".join("\n".join([title, *map(_line, groups[title])]) for title in groups))


def _describe(entry: Entry, name: str) -> dict[str, Any]:
    return {
        "kind": entry.kind,
        "name": name,
        "parameters": [*parameters_of(entry.cls, entry.kind)],
        "summary": entry.summary,
        "needs_forecasts": entry.kind == "learner" and is_combiner(entry.cls),
        "origin": entry.file or entry.origin,
        "version": entry.version,
    }


def _line(entry: dict[str, Any]) -> str:
    summary = entry["summary"]
    if entry.get("parameters"):
        summary += f" ({', '.join(entry['parameters'])})"
    if entry.get("origin", "regret-arena") != "regret-arena":
        summary += f" [{entry['origin']} {entry['version']}".rstrip() + "]"
    return textwrap.fill(
        f"  {entry['name']:19} {summary}", text.width(), subsequent_indent=" " * 22
    )
