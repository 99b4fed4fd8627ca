"""A daily job in a folder of its own, run through the command's entry point."""

import contextlib
import csv
import io
import json

import numpy as np
import pytest

import arena
from arena.cli import main

HEAD = "date,y,a,b"
DAYS = ["2024-01-01,5,4,7", "2024-01-02,6.5,4.2,9", "2024-01-03,4,5,2", "2024-01-04,7,6,9.5"]


class Job:
    """`first` are the options of the first run that works. The state has to remember them."""

    def __init__(self, folder, *first):
        self.folder, self.first = folder, first
        self.file, self.state, self.out = (folder / n for n in ("in.csv", "job.json", "log.csv"))

    def __call__(self, *lines, options=(), status=0, out=None, outcomes=None):
        """Returns the notes. With no lines, the file stays. A run that fails changes nothing."""
        if lines:
            self.file.write_text("\n".join(lines) + "\n", "utf-8", newline="")
        command = ["forecast", self.file, "--state", self.state, "--out", out or self.out, "--json"]
        if outcomes:
            (self.folder / "truth.csv").write_text("\n".join(outcomes) + "\n")
            command += ["--outcomes", self.folder / "truth.csv"]
        if not self.state.exists():
            defaults = {"--target": "y", "--learner": "mlpoly"}
            given = [*self.first, *options]
            command += [w for pair in defaults.items() if pair[0] not in given for w in pair]
            command += self.first
        before, printed, notes = self.files(), io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(notes):
            found = main([*map(str, command), *map(str, options)])
        assert found == status, notes.getvalue()
        assert not status or self.files() == before
        self.summary = None if status else json.loads(printed.getvalue())
        return " ".join(notes.getvalue().split())

    def files(self):
        return [path.read_bytes() for path in (self.state, self.out) if path.exists()]

    def cells(self, name):
        with self.out.open(encoding="utf-8", newline="") as file:
            return [row[name] for row in csv.DictReader(file) if row["entry"]]

    def log(self, name="forecast"):
        return [float(cell or "nan") for cell in self.cells(name)]

    @property
    def total_loss(self):
        return self.summary["learners"][0]["total_loss"]


def batch(lines, start=0, learner="mlpoly", **options):
    """What one run gives on lines that hold a time, an outcome and the forecasts."""
    table = np.genfromtxt(lines, delimiter=",", ndmin=2)
    issued = arena.forecast(table[:, 2:], table[:, 1], learner, **options).predictions[start:]
    return pytest.approx(issued[~np.isnan(issued)].tolist(), rel=1e-12)
