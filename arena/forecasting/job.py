"""Carries out a request: a backtest, or a run of a daily job if there is a state."""

import importlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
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
            _load("tables.grid.load")  # first, or the helper would only delay the parsing
            helper.submit(_load_the_engine)
        table = request.read()
    from arena.forecasting.once import run_once

    return run_once(request, table, report)


def _load_the_engine() -> None:
    for module in ("tables.roles.steps", "forecasting.once", "native.tracing.tracer"):
        _load(module)
    _load("native.cache").warm_up()


def _load(module: str) -> ModuleType:
    return importlib.import_module(f"arena.{module}")
