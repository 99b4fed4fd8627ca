import arena


@arena.hookimpl
def arena_losses() -> dict[str, str]:
    return {
        "square": ".pointwise:Square",
        "absolute": ".pointwise:Absolute",
        "norm": ".norm:Norm",
        "log": ".logarithmic:Log",
        "zero-one": ".vote:ZeroOne",
        "pinball": ".pointwise:Pinball",
        "percentage": ".pointwise:Percentage",
        "portfolio": ".logarithmic:Portfolio",
    }
