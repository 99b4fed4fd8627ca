"""What the code that tosses coins and its caller agree on."""

import functools

MULTIPLIER = 0x2360ED051FC65DA4_4385DF649FCCF645  # of the state, to which the increment is added
DRAWS_AT_ONCE = 16  # consecutive draws of one generator, in the lanes of a vector
FUNCTIONS = "advance", "toss_fair", "toss_biased"


@functools.lru_cache
def jump(steps: int) -> tuple[int, int]:
    """After so many steps, the state is these two multiples of the state and of the increment."""
    power = pow(MULTIPLIER, steps, (MULTIPLIER - 1) << 128)
    return power % 2**128, (power - 1) // (MULTIPLIER - 1)
