"""EWA, follow-the-leader and AdaHedge in JAX, with all the seeds of a cell played at once.

As a script it plays a whole tournament, and prints each cell's mean regret. It checks no move and
keeps only the final regrets.
"""

import functools
import itertools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

LEARNERS = "ewa", "ftl", "adahedge"
ADVERSARIES = "alternating", "bernoulli", "greedy"
EXPERTS, ROUNDS, SEEDS = (2, 10, 100), 10_000, 100


class Books(NamedTuple):
    """Each has an axis for the expert and one for the seed, in either order."""

    cumulative: jax.Array
    spent: jax.Array
    mixability_gap: jax.Array


def one_round(learner: str, is_greedy: bool, rounds: int, axis: int, books: Books, dealt):
    experts = books.cumulative.shape[axis]
    add_up = functools.partial(jnp.sum, axis=axis, keepdims=True)
    lowest = functools.partial(jnp.min, axis=axis, keepdims=True)
    best = lowest(books.cumulative)
    if learner == "adahedge":
        rate = math.log(experts) / jnp.maximum(books.mixability_gap, 1e-200)
    else:
        rate = math.sqrt(8 * math.log(experts) / rounds)
    if learner == "ftl":
        shares = books.cumulative == best
    else:
        shares = jnp.exp(-rate * (books.cumulative - best))
    weights = shares / (before := add_up(shares))

    losses = dealt
    if is_greedy:
        standing = books.cumulative + weights
        candidates = jnp.where(standing <= lowest(standing) + 1e-12, weights, 2.0)
        numbers = jnp.expand_dims(jnp.arange(experts), 1 - axis)
        losses = (numbers != candidates.argmin(axis, keepdims=True)).astype(float)
    paid, cumulative, gap = (
        add_up(weights * losses),
        books.cumulative + losses,
        books.mixability_gap,
    )

    if learner == "adahedge":
        next_best = lowest(cumulative)
        after = add_up(jnp.exp(-rate * (cumulative - next_best)))
        gap += jnp.maximum(paid - (next_best - best - jnp.log(after / before) / rate), 0)
    return Books(cumulative, books.spent + paid, gap), None


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def final_regrets(learner: str, is_greedy: bool, axis: int, table: np.ndarray) -> jax.Array:
    """`table` has the losses of each round. `axis` is the experts' place in one round's."""
    cumulative = jnp.zeros(table.shape[1:])
    nothing = cumulative.sum(axis, keepdims=True)
    step = functools.partial(one_round, learner, is_greedy, len(table), axis)
    books, _ = jax.lax.scan(step, Books(cumulative, nothing, nothing), table)
    return books.spent.ravel() - books.cumulative.min(axis)


@functools.partial(jax.jit, static_argnums=(0, 1))
def delayed_ewas_regrets(delay: int, axis: int, table: np.ndarray) -> jax.Array:
    """It keeps no queue, since the losses that arrive late are still in the table."""
    rounds, experts = len(table), table.shape[1 + axis]
    rate = math.sqrt(8 * math.log(experts) / rounds)

    def step(books: tuple[jax.Array, jax.Array], t: jax.Array):
        known, spent = books
        shares = jnp.exp(-rate * (known - known.min(axis, keepdims=True)))
        paid = (shares * table[t]).sum(axis) / shares.sum(axis)
        return (known + jnp.where(t >= delay, table[t - delay], 0), spent + paid), None

    nothing = jnp.zeros(table.shape[1:])
    (known, spent), _ = jax.lax.scan(step, (nothing, nothing.sum(axis)), jnp.arange(rounds))
    return spent - (known + table[rounds - delay :].sum(0)).min(axis)


def loss_table(adversary: str, experts: int, rounds: int, seeds: int, axis: int) -> np.ndarray:
    """Only `bernoulli` is random, so the others get one game. `greedy` ignores its table."""
    if adversary == "bernoulli":
        coins = rounds * experts * seeds
        words = np.random.PCG64(0).random_raw(coins // 64 + 1)
        a_round = (seeds, experts) if axis else (experts, seeds)
        return np.unpackbits(words.view(np.uint8), count=coins).reshape(rounds, *a_round)
    table = np.zeros((rounds, experts))
    if adversary == "alternating":
        later = np.arange(1, rounds)
        table[0], table[later, (later - 1) % experts] = np.arange(experts) / experts, 1
    return table[:, None, :] if axis else table[:, :, None]


def play(
    learner: str,
    adversary: str,
    experts: int,
    rounds: int,
    seeds: int,
    axis: int = 0,
    delay: int = 0,
):
    """A `delay` is only for `ewa`, against an adversary that ignores it."""
    table = loss_table(adversary, experts, rounds, seeds, axis)
    if delay:
        return np.asarray(delayed_ewas_regrets(delay, axis, table))
    return np.asarray(final_regrets(learner, adversary == "greedy", axis, table))


if __name__ == "__main__":
    for cell in itertools.product(LEARNERS, ADVERSARIES, EXPERTS):
        print(*cell, play(*cell, ROUNDS, SEEDS).mean())
