"""The built-in learners, and what golden.json calls them."""

from arena.players.registry import Registry
from arena_plugins.learners import arena_learners

LEARNERS = list(arena_learners())
BANDITS = ["exp3", "exp3-ix", "tsallis-inf"]
GOLDEN_NAMES = {
    **{name: name for name in LEARNERS},
    "ewa_eta_0": "ewa(eta=0)",
    "ewa_eta_1": "ewa(eta=1)",
    "ewa_eta_inf": "ewa(eta=inf)",
    "ewa_tuned": "ewa",
    "ewa_range_-3_5": "ewa",
    "ewa_decreasing_c4": "anytime-ewa",
    "ewa_decreasing_c8": "anytime-ewa(c=8)",
    "rwm_beta_half": "ewa(eta=0.6931471805599453)",
    "prod_tuned": "prod",
    "prod_eta_half": "prod(eta=0.5)",
    "regret_matching": "regret-matching",
    "rm_plus": "rm-plus",
    "predictive_rm_plus": "predictive-rm-plus",
    "ml_poly": "mlpoly(scale_free=False)",
    "adapt_ml_prod": "mlprod",
    "boa_adaptive": "boa(scale_free=False)",
    "boa_eta_half": "boa(eta=0.5)",
    "fixed_share_m2": "fixed-share",
    "fixed_share_eta_1_alpha_0.1": "fixed-share(eta=1, alpha=0.1)",
    "ftpl_exact": "ftpl",
    "ogd_tuned": "ogd",
    "ogd_anytime": "ogd(anytime=True)",
    "optimistic_tuned": "optimistic-hedge",
    "optimistic_eta_1": "optimistic-hedge(eta=1)",
    "blum_mansour": "swap",
}


def build(name, experts, rounds=None):
    """An instance, whose methods run as plain Python."""
    return Registry().player("learner", name).build(experts=experts, rounds=rounds)


def after(name, losses):
    """A plain instance that has played these losses."""
    learner = build(name, losses.shape[1], len(losses))
    for row in losses:
        learner.predict()
        learner.update(row)
    return learner


def size(text):
    """(2, 100) for "N=2,T=100"."""
    return tuple(int(part[2:]) for part in text.split(",")[-2:])
