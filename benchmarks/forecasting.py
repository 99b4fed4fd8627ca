"""Combining forecasts: a batch, the best mixture, one round at a time, many series, a file."""

import functools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import arena
from arena.tables import write_table
from benchmarks.common import ARENA, PEERS, Row, best_seconds, process, side_by_side
from benchmarks.peers.mlpoly import mlpoly_forecasts

# The peer for a file: what a forecaster writes with pandas.
SCRIPT = """
import runpy, sys, pandas
frame = pandas.read_csv(sys.argv[1], index_col="time")
y = frame.pop("y").to_numpy()
x = runpy.run_path(sys.argv[2])["mlpoly_forecasts"](frame.to_numpy().copy(), y)
print(((x - y) ** 2).mean() ** 0.5)
"""
# In KiB, on Linux. `ru_maxrss` would start from the parent's.
PEAK_MEMORY = """
import arena, benchmarks.forecasting
arena.combine(benchmarks.forecasting.panel(), "y").scores
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def table(rounds: int, experts: int) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes, and forecasts of them that each have a bias and a spread of their own."""
    rng = np.random.default_rng(0)
    outcomes = rng.normal(100, 10, rounds)
    errors = rng.normal(rng.normal(0, 1, experts), rng.uniform(1, 3, experts), (rounds, experts))
    return outcomes[:, None] + errors, outcomes


def batch(experts: int, rounds: int = 50_000) -> Row:
    jobs = [
        functools.partial(job, *table(rounds, experts))
        for job in (functools.partial(arena.forecast, learner="mlpoly"), mlpoly_forecasts)
    ]
    np.testing.assert_allclose(jobs[0]().predictions, jobs[1](), rtol=1e-7)
    ours, theirs = (1e9 * seconds / rounds for seconds in side_by_side(*jobs))
    return Row(f"`arena.forecast`, mlpoly, {experts} experts", "NumPy loop", ours, theirs, "ns")


def best_mixture(loss: str) -> Row:
    from scipy.optimize import linprog, nnls

    forecasts, outcomes = table(10_000, 100)
    run, errors = arena.forecast(forecasts, outcomes, loss=loss), forecasts - outcomes[:, None]

    def least_squares() -> float:
        shares = nnls(np.vstack([errors, np.ones(100)]), np.append(np.zeros(10_000), 1))[0]
        return np.sum((errors @ shares / shares.sum()) ** 2)

    def dual_programme() -> float:
        cost, bounds = np.append(np.zeros(10_000), -1), [(-1, 1)] * 10_000 + [(None, None)]
        rules = np.column_stack([-errors.T, np.ones(100)])
        return -linprog(cost, rules, np.zeros(100), bounds=bounds, method="highs-ipm").fun

    peer, name = (least_squares, "NNLS") if loss == "square" else (dual_programme, "HiGHS")
    find = functools.partial(run.best, "mixture")
    np.testing.assert_allclose(find().loss, peer(), rtol=1e-7)
    ours, theirs = side_by_side(find, peer, repeats=2)
    workload = f"Best mixture, {loss} loss, 100 experts, 10,000 rounds"
    return Row(workload, f"SciPy's {name}", 1e3 * ours, 1e3 * theirs, "ms")


def named_rounds(rounds: int, experts: int) -> list[tuple[dict[str, float], float]]:
    forecasts, outcomes = (part.tolist() for part in table(rounds, experts))
    names = [f"e{i}" for i in range(experts)]
    rows = [dict(zip(names, row, strict=True)) for row in forecasts]
    return list(zip(rows, outcomes, strict=True))


def feed(predict, update, rounds) -> list[float]:
    issued = []
    for forecasts, outcome in rounds:
        issued.append(predict(forecasts))
        update(outcome)
    return issued


def one_at_a_time(experts: int) -> Iterator[Row]:
    from river import base, ensemble

    class Column(base.Regressor):
        def __init__(self, name: str) -> None:
            self.name = name

        def predict_one(self, x):
            return x[self.name]

        def learn_one(self, x, y):
            pass

    def river() -> list[float]:
        model = ensemble.EWARegressor([Column(name) for name in rounds[0][0]], learning_rate=1e-4)
        issued = []
        for forecasts, outcome in rounds:
            issued.append(model.predict_one(forecasts))
            model.learn_one(forecasts, outcome)
        return issued

    rounds = named_rounds(3000, experts)
    names = "ewa", "mlpoly", "auto"
    ewa = arena.Forecaster("ewa(eta=1e-4)", gradient=False)
    forecasters = ewa, *map(arena.Forecaster, names[1:])
    jobs = [functools.partial(feed, each.predict, each.update, rounds) for each in forecasters]
    # river's first weights sum to N, so its first forecast is no mean.
    np.testing.assert_allclose(jobs[0]()[1:], river()[1:], rtol=1e-9)
    *ours, theirs = (1e6 * seconds / len(rounds) for seconds in side_by_side(*jobs, river))
    for name, cost in zip(names, ours, strict=True):
        workload = f"`Forecaster` round, {name}, {experts} experts"
        yield Row(workload, "river's EWARegressor", cost, theirs, "µs")


def old_age() -> Row:
    rounds, old = named_rounds(1000, 10), arena.Forecaster()
    for _ in range(1000):
        feed(old.predict, old.update, rounds)
    young = [arena.Forecaster() for _ in range(21)]
    for each in young:
        feed(each.predict, each.update, rounds[:10])
    costs = [
        [best_seconds(functools.partial(feed, f.predict, f.update, rounds), 1, False) for f in pair]
        for pair in ((old, each) for each in young)
    ]
    ours, theirs = 1e3 * np.min(costs, axis=0)
    return Row("`Forecaster` round after a million", "its own eleventh round", ours, theirs, "µs")


def panel(series: int = 10_000, rounds: int = 200, experts: int = 10):
    """A pandas frame with a row for each series and day."""
    import pandas as pd

    forecasts, outcomes = table(series * rounds, experts)
    frame = pd.DataFrame(forecasts, columns=[f"e{i}" for i in range(experts)])
    frame["unique_id"] = pd.Index([f"shop {i}" for i in range(series)]).repeat(rounds)
    frame["ds"] = np.tile(pd.date_range("2024-01-01", periods=rounds), series)
    return frame.assign(y=outcomes)


def many_series() -> Iterator[Row]:
    frame, loop = panel(), mlpoly_forecasts
    experts = list(frame.columns[:10])

    def theirs() -> np.ndarray:
        groups = (rows for _, rows in frame.groupby("unique_id", sort=False))
        return np.concatenate([loop(g[experts].to_numpy(), g["y"].to_numpy()) for g in groups])

    def ours(learner: str) -> np.ndarray:
        return arena.combine(frame, "y", learner=learner).frame["forecast"].to_numpy()

    np.testing.assert_allclose(ours("mlpoly"), theirs(), rtol=1e-7)
    jobs = [functools.partial(ours, learner) for learner in ("mlpoly", "auto")]
    mlpoly, auto, peer = side_by_side(*jobs, theirs, repeats=1)
    workload = "`arena.combine`, 10,000 series of 200 rows, 10 experts"
    yield Row(f"{workload}, mlpoly", "pandas' groupby over a NumPy loop", mlpoly, peer, "s")
    yield Row(f"{workload}, auto", "the same peer, which plays mlpoly", auto, peer, "s")
    peak = int(process([sys.executable, "-c", PEAK_MEMORY], cwd=Path(__file__).parents[1]))
    yield Row.alone("Peak memory for that call and its scores", peak * 1024 / 1e6, "MB")


def large_file(experts: int, decimals: int = 2) -> Iterator[Row]:
    rounds = int(1e8 / (20 + (experts + 1) * (4.4 + decimals)))
    forecasts, outcomes = (part.round(decimals) for part in table(rounds, experts))
    times = (np.datetime64("2000-01-01T00:00:00") + 60 * np.arange(rounds)).astype(str)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        columns = {f"e{i}": column for i, column in enumerate(forecasts.T)}
        write_table(path, {"time": times, "y": outcomes} | columns)
        command = [*ARENA, "forecast", path, "--target", "y", "--json"]
        default = functools.partial(process, command)
        ours = functools.partial(process, [*command, "--learner", "mlpoly"])
        theirs = functools.partial(
            process, [sys.executable, "-c", SCRIPT, path, PEERS / "mlpoly.py"]
        )
        score = json.loads(ours())["learners"][0]["score"]
        np.testing.assert_allclose(score, float(theirs()), rtol=1e-7)
        workload = f"`arena forecast`, {path.stat().st_size / 1e6:.0f} MB, {experts} experts"
        reading = "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"
        floor = functools.partial(process, [sys.executable, "-c", reading, path])
        whole, auto, peer, parsing = side_by_side(ours, default, theirs, floor, repeats=2)
    yield Row(f"{workload}, mlpoly", "pandas and a NumPy loop", whole, peer, "s")
    yield Row(f"{workload}, auto", "the same peer, which plays mlpoly", auto, peer, "s")
    yield Row("A process that only parses that file, with Arrow", "the same", parsing, peer, "s")


def rows() -> Iterator[Row]:
    yield batch(10)
    yield batch(100)
    yield best_mixture("square")
    yield best_mixture("absolute")
    yield old_age()
    yield from large_file(10)
    yield from large_file(100)
    yield from many_series()
    yield from one_at_a_time(10)
    yield from one_at_a_time(100)
