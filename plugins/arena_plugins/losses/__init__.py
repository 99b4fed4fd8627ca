import arena
from arena_plugins.losses.logarithmic import Log, Portfolio
from arena_plugins.losses.norm import Norm
from arena_plugins.losses.pointwise import Absolute, Percentage, Pinball, Square
from arena_plugins.losses.vote import ZeroOne


@arena.hookimpl
def arena_losses() -> dict[str, type]:
    return {
        "square": Square,
        "absolute": Absolute,
        "norm": Norm,
        "log": Log,
        "zero-one": ZeroOne,
        "pinball": Pinball,
        "percentage": Percentage,
        "portfolio": Portfolio,
    }
