import arena
from arena_plugins.learners.adahedge import AdaHedge
from arena_plugins.learners.baselines import FollowTheLeader, Uniform
from arena_plugins.learners.ewa import AnytimeEwa, Doubling, Ewa
from arena_plugins.learners.fixed_share import FixedShare
from arena_plugins.learners.mlpoly import MlPoly


@arena.hookimpl
def arena_learners() -> dict[str, type]:
    return {
        "uniform": Uniform,
        "ftl": FollowTheLeader,
        "ewa": Ewa,
        "doubling": Doubling,
        "anytime-ewa": AnytimeEwa,
        "adahedge": AdaHedge,
        "fixed-share": FixedShare,
        "mlpoly": MlPoly,
    }
