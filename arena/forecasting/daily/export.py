"""The first learner of a job with one series, as `Forecaster.load` takes it."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from arena.errors import BadInput
from arena.forecasting.daily import store
from arena.forecasting.daily.inherited import Past
from arena.forecasting.daily.rows import RowFormat, is_silent, taken
from arena.forecasting.daily.settings import Settings
from arena.forecasting.daily.sums import TERMS, SeriesSums
from arena.forecasting.mixer import is_blank
from arena.forecasting.saving import state, waiting
from arena.forecasting.scores import LOSSES, ROUNDS
from arena.forecasting.series import SeriesMixer, SeriesRows
from arena.forecasting.sorting import sort_order
from arena.players.registry import Registry


def forecaster_data(path: Path, registry: Registry) -> dict[str, Any]:
    """It has learnt every outcome that the job has. The other rows wait, under their entries."""
    with store.reading(path) as own, state.opening(path):
        settings, past = Settings.kept_in(own), Past.of(own)
        if settings.has("by") or settings.has("quantile"):
            raise BadInput("it has a learner for each series or level, and a Forecaster is one")
        plan, chunks = settings.plan(registry), own.chunks(0, -math.inf)
        method = state.method_from(settings.recipes[0], registry)
    form = RowFormat(settings, [()])
    rows = form.read(chunks)
    sums = SeriesSums.zeros(plan, form, range(1)).with_those_before(chunks[:1])
    terms = sums.plus(plan, form, rows).groups[:, TERMS:].sum(axis=0)
    order = sort_order(rows["limit"], form.keys(rows).issued, rows["time"])
    rows = taken(rows, order[~is_silent(rows)[order]])
    is_waiting = is_blank(rows["outcome"])

    mixer = SeriesMixer(method, settings.experts, settings.shapes, None, settings.founders)
    stop = past.checkpoint(plan, settings)[0, 0.0] if past else None
    known = np.where(is_waiting, math.inf, rows["time"])
    table = SeriesRows(
        rows["forecasts"], rows["outcome"], rows["limit"], known, np.array([0, len(rows)])
    )
    mixer.show(table, {"paid": np.empty(len(rows)), "regrets": np.empty(len(rows))})
    mixer.play_one(0, len(rows), sys.float_info.max, stop)
    if len(rows) and not np.isnan(rows["weights"][-1, 0]):
        mixer.weights[:] = rows["weights"][-1]
    queue = mixer.game.queue
    rounds = np.frombuffer(mixer.game.left_waiting()).reshape(-1, len(queue.current))
    queue.rounds[: len(rounds)] = rounds
    keys = [str(settings.entries - len(rows) + 1 + row) for row in np.flatnonzero(is_waiting)]
    return {
        "experts": settings.experts,
        "shape": settings.shape,
        "rounds": int(terms[ROUNDS]),
        "learners": [{"recipe": settings.recipes[0], "loss": terms[LOSSES], **mixer.as_data()}],
        "waiting": [{"key": k} | waiting.saved_round(queue, at) for at, k in enumerate(keys)],
        "latest": str(settings.entries),
    }
