import arena
from arena_plugins.adversaries.alternating import Alternating
from arena_plugins.adversaries.coins import Bernoulli
from arena_plugins.adversaries.forecasting import FORECASTING
from arena_plugins.adversaries.replay import Replay
from arena_plugins.adversaries.sparing import Greedy, SpareLightest


@arena.hookimpl
def arena_adversaries() -> dict[str, type]:
    return {
        "alternating": Alternating,
        "bernoulli": Bernoulli,
        "greedy": Greedy,
        "spare-lightest": SpareLightest,
        "replay": Replay,
        **FORECASTING,
    }
