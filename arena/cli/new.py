from typing import Annotated, Literal

from cyclopts import Parameter

from arena.cli import output
from arena.scaffold import write_plugin

# What to try once it passes its checks.
_NEXT = {
    "learner": ["attack {}", "play {} greedy", "run lectures --learner {} --learner ewa"],
    "combiner": ["play {} random-forecasts --loss square --outcome-range none"],
    "adversary": ["play ewa {}", "run lectures --adversary {} --adversary greedy"],
    "loss": ["play adahedge random-forecasts --loss {}"],
}


def command(
    kind: Annotated[
        Literal["learner", "combiner", "adversary", "loss"],
        Parameter(help="What to write. A combiner is a learner that sees the forecasts."),
    ],
    name: Annotated[str, Parameter(help="Its name, such as my-learner.")],
    /,
    *,
    package: Annotated[bool, Parameter(help="Make an installable project, with a test.")] = False,
) -> None:
    """Write a new plugin, ready to play."""
    name, files = write_plugin(kind, name, package)
    plugin = files[0]
    if package:
        steps = [f'python -m pip install -e "./{name}[test]"', f"python -m pytest {name}"]
        steps += [f"arena {step.format(name)}" for step in ("check {}", *_NEXT[kind])]
    else:
        steps = [f"arena check {plugin}"]
        steps += [f"arena {step.format(name)} --plugin {plugin}" for step in _NEXT[kind]]
    output.show(f"Wrote {', '.join(map(str, files))}. Edit {plugin}, and try it:")
    output.show("\n".join(f"  {step}" for step in steps))
