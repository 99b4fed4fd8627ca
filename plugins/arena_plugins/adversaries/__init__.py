import arena


@arena.hookimpl
def arena_adversaries() -> dict[str, str]:
    return {
        "alternating": ".sequences:Alternating",
        "bernoulli": ".coins:Bernoulli",
        "greedy": ".sparing:Greedy",
        "spare-lightest": ".sparing:SpareLightest",
        "replay": ".replay:Replay",
        "gap": ".coins:Gap",
        "switching": ".sequences:Switching",
        "comb": ".coins:Comb",
        "loop-then-straight": ".sequences:LoopThenStraight",
        "de-rooij": ".sequences:DeRooij",
        "hit-heaviest": ".heavy:HitHeaviest",
        "split-half": ".heavy:SplitHalf",
        "rollout": ".rollout:Rollout",
        "exact": ".exact:Exact",
        "attack": ".attack:Attack",
        "matrix-game": ".matrix_game:MatrixGame",
        "random-forecasts": ".forecasting:RandomForecasts",
        "greedy-forecasts": ".forecasting:GreedyForecasts",
        "contrarian": ".forecasting:Contrarian",
        "replay-forecasts": ".forecasting_replay:ReplayForecasts",
    }
