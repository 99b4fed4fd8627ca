import arena


@arena.hookimpl
def arena_comparators() -> dict[str, str]:
    return {
        "expert": ".experts:Expert",
        "mixture": ".combinations:Mixture",
        "linear": ".combinations:Linear",
        "shifting": ".experts:Shifting",
        "swap": ".swap:Swap",
        "per-round": ".experts:PerRound",
        "interval": ".experts:Interval",
        "quantile": ".experts:Quantile",
        "pseudo": ".pseudo:Pseudo",
        "one-expert": ".given:OneExpert",
        "fixed-weights": ".given:FixedWeights",
    }
