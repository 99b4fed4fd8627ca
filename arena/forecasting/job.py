"""Carries out a request: a backtest, or a run of a daily job if there is a state."""

import importlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from arena.forecasting.request import Request

if TYPE_CHECKING:
    from arena.forecasting.result import Result

_LARGE_FILE = 10**7  # bytes, which take long enough to parse to do something else meanwhile


def carry_out(request: Request, report: Callable[["Result"], None] | None = None) -> "Result":
    """`report` is called before any file is written, so nothing is if it fails."""
    if request.state:
        from arena.forecasting.daily.job import run_day

        return run_day(request, request.state, report)
    for learner in request.learners:
        request.registry.player("learner", learner)  # a slip shows before a long read
    with ThreadPoolExecutor(1) as helper:
        if (status := request.file_status()) and status.st_size > _LARGE_FILE:
            helper.submit(_load_the_code)
        table = request.read()
    from arena.forecasting.once import run_once

    return run_once(request, table, report)


def _load_the_code() -> None:
    """In the order in which it is needed, while the file is read and parsed."""
    reader = "tables.grid.load", "tables.roles.steps"
    for module in (*reader, "forecasting.once", "native.tracing.tracer"):
        importlib.import_module(f"arena.{module}")
    importlib.import_module("arena.native.cache").warm_up()
