"""Every example in the manual runs, page by page, in an empty folder."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# theory/test_claims.py plays and draws every claim, and finds its command on the page.
TESTED_ELSEWHERE = re.compile(r"arena theory (?!leader)")


def examples(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [
        (kind, code) for kind, code in blocks if kind in ("python", "sh") or "# file: " in code[:8]
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    namespace = {"__name__": "__main__"}
    for kind, code in examples(page):
        if named := re.match(r"# file: (\S+)\n", code):
            Path(named[1]).write_text(code[named.end() :], "utf-8")
        elif kind == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif not TESTED_ELSEWHERE.match(code):
            for line in filter(None, code.replace("\\\n", "").splitlines()):
                command = [sys.executable, "-m", *shlex.split(line, comments=True)]
                done = subprocess.run(command, capture_output=True, encoding="utf-8")
                assert done.returncode == line.endswith("# exits 1"), (
                    line,
                    done.stdout,
                    done.stderr,
                )


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_is_made_from_todays_docstrings():
    maker = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["text"](), "run python docs/make_reference.py"
