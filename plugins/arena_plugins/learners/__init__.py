import arena


@arena.hookimpl
def arena_learners() -> dict[str, str]:
    return {
        "uniform": ".baselines:Uniform",
        "ftl": ".baselines:FollowTheLeader",
        "ewa": ".ewa:Ewa",
        "doubling": ".ewa:Doubling",
        "anytime-ewa": ".ewa:AnytimeEwa",
        "adahedge": ".adahedge:AdaHedge",
        "flipflop": ".flipflop:FlipFlop",
        "prod": ".prod:Prod",
        "fixed-share": ".fixed_share:FixedShare",
        "optimistic-hedge": ".optimistic:OptimisticHedge",
        "ftpl": ".ftpl:FollowThePerturbedLeader",
        "swap": ".swap:Swap",
        "regret-matching": ".regret_matching:RegretMatching",
        "rm-plus": ".regret_matching:RegretMatchingPlus",
        "predictive-rm-plus": ".regret_matching:PredictiveRegretMatchingPlus",
        "normalhedge": ".normalhedge:NormalHedge",
        "adanormalhedge": ".normalhedge:AdaNormalHedge",
        "squint": ".squint:Squint",
        "coin-betting": ".coin_betting:CoinBetting",
        "cbce": ".cbce:Cbce",
        "mlpoly": ".mlpoly:MlPoly",
        "mlprod": ".prod:MlProd",
        "boa": ".boa:Boa",
        "ogd": ".ogd:OnlineGradientDescent",
        "ons": ".ons:OnlineNewtonStep",
        "cover": ".cover:Cover",
        "exp3": ".bandits:Exp3",
        "exp3-ix": ".bandits:Exp3Ix",
        "tsallis-inf": ".bandits:TsallisInf",
    }
