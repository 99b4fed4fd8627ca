"""Plugin files whose right results are plain: a learner with fixed weights, and its regret."""

import json
import os

# Its weight on expert 0 is `share`, which the test says how to find.
FIXED = """
import importlib, os, sys
from pathlib import Path
import arena, numpy as np
{top}

class Fixed:
    def __init__(self{parameters}):
        self.round = 0
        {setup}
    def predict(self):
        share = {share}
        return [share, 1 - share]
    def update(self, losses):
        self.round += 1
        {update}

@arena.hookimpl
def arena_learners(): return {{"{name}": Fixed}}
"""
# A comparator. Against FIRST_LOSES it loses ROUNDS + `extra`, and `uniform` pays ROUNDS / 2.
WORST = """
import arena

class Worst:
    "The expert who lost the most."
    def __init__(self, extra: float = 0.0):
        self.extra, self.description = extra, f"the worst expert plus {extra:g}"
    def best(self, history):
        return arena.Best(history.losses.sum(axis=0).max() + self.extra)
    def covered_by(self, setting):
        return ("bound",)

@arena.hookimpl
def arena_comparators(): return {"worst": Worst}
"""
ROUNDS = 40  # more than the opening that is rehearsed
FIRST_LOSES = "a,b\n" + "1,0\n" * ROUNDS  # so the regret is the sum of the shares
AGAINST_IT = ["--adversary", "replay('first.csv')"]


def fixed(share, top="", parameters="", setup="", update="", name="fixed"):
    parts = {"top": top, "parameters": parameters, "setup": setup, "update": update}
    return FIXED.format(share=share, name=name, **parts)


def installed(name, source, version="1.0", site="site-packages"):
    """The files that pip leaves for a package with an entry point."""
    about = f"{site}/{name}-{version}.dist-info"
    return {
        f"{site}/{name}/__init__.py": source,
        f"{about}/METADATA": f"Name: {name}\nVersion: {version}\n",
        f"{about}/top_level.txt": name,
        f"{about}/entry_points.txt": f"[arena]\nplayers = {name}\n",
    }


def with_path(*folders):
    """The environment, with these first on the import path."""
    path = [*map(str, folders), *filter(None, [os.getenv("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}


def regrets(done):
    """By learner, from `arena run --json`."""
    assert done.returncode == 0, done.stderr
    return {cell["learner"]: cell["regret"] for cell in json.loads(done.stdout)["cells"]}
