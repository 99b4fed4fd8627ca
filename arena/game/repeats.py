"""Plays one match with many seeds, a batch at a time where that is possible and pays."""

import contextlib
from collections.abc import Iterator

import attrs
import numpy as np

from arena.game.batch import Batch, Seats
from arena.game.engine.dealing import block_length
from arena.game.engine.options import Options
from arena.game.history import History
from arena.game.match import Match
from arena.game.template import LANES, Template

_ALONE_AT_FIRST = 20  # a caller that stops so soon would not repay the trace
_MOST_GAMES = 64
_MOST_LOSSES = 2**20  # in a batch


def histories(match: Match, seeds: range, options: Options) -> Iterator[History]:
    """Each is what `match.play` gives with that seed, or raises, when its turn comes.

    The learner that played, which a history's guarantee holds, is valid until the next.
    """
    games = min(_MOST_GAMES, _MOST_LOSSES // (match.rounds * match.experts)) // LANES * LANES
    if not games or match.rounds > block_length(match.experts) or match.adversary.is_random:
        yield from _alone(match, seeds, options)
        return
    yield from _alone(match, seeds[:_ALONE_AT_FIRST], options)
    for start in range(_ALONE_AT_FIRST, len(seeds), games):
        own, played = seeds[start : start + games], None
        with contextlib.suppress(Exception, SystemExit):  # alone, the game says what went wrong
            played = _together(attrs.evolve(match, seed=own[0]), own, options)
        yield from played or _alone(match, own, options)


def _alone(match: Match, seeds: range, options: Options) -> Iterator[History]:
    return (attrs.evolve(match, seed=seed).play(options) for seed in seeds)


def _together(match: Match, seeds: range, options: Options) -> Iterator[History] | None:
    """For games of one block. All are played at once, or None if they must be played alone."""
    template = Template(match, options, keeps_players=True)
    if not (template.lanes and template.serves_any_seed):
        return None
    batch = Batch([Seats(template, np.array(seeds))], full=True)
    blocks = list(batch.blocks())
    return (
        attrs.evolve(match, seed=seeds[game]).history(
            batch.ended(game), {name: column[member] for name, column in block.items()}
        )
        for games, block in blocks
        for member, game in enumerate(games.tolist())
    )
