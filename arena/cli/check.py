import contextlib
from typing import Annotated, Any

import attrs
from cyclopts import Parameter

from arena.cli import output, supervised
from arena.cli.options import Delay, Json, Plugins, TimeLimit, option, repeated, whole
from arena.cli.requests import CANNOT_COMPILE, CheckRequest, Subject, is_file
from arena.errors import BadInput, Forfeit
from arena.wording import count
from arena.workers.failures import WorkerFailure
from arena.workers.watch import DEFAULT_SECONDS
from arena.workers.worker import Listener, Worker

_STATUSES = ("failed", "passed", "skipped", "not checked")


def command(
    *targets: Annotated[str, Parameter(help='Plugin files, or names such as "ewa(eta=0.1)".')],
    effort: Annotated[float, option("X", "Multiplies the games played: 1 unless given.")] = 1,
    only: Annotated[tuple[str, ...], repeated("CHECK", "Run only this check.")] = (),
    skip: Annotated[tuple[str, ...], repeated("CHECK", "Leave this check out.")] = (),
    experts: Annotated[int | None, whole("N", "Try only this number of experts.")] = None,
    loss: Annotated[str | None, option("NAME", "The loss for an adversary that forecasts.")] = None,
    delay: Delay = 0,
    like: Annotated[
        str | None, option("NAME", "Check that it plays as this learner does: a name or a file.")
    ] = None,
    plugins: Plugins = (),
    time_limit: TimeLimit = DEFAULT_SECONDS,
    json: Json = False,
) -> int:
    """Test a plugin: is it legal, and are its theorems true?"""
    if not targets:
        raise BadInput("name a plugin file or a player, as in: arena check my_learner.py")
    request = CheckRequest(targets, effort, only, skip, experts, loss, delay, like, plugins)
    with contextlib.closing(_Workers(time_limit)) as workers:
        reports = [one for target in targets for one in _reports(workers, request, target, json)]
        waiting = [(report, report.subject) for report in reports if report.subject]
        known = [check for _, subject in waiting for check in subject.checks]
        chosen = workers.call("choose_checks", request, known) if known else set()
        for report, subject in waiting:
            report.fill(workers, request, subject, chosen)
    if len(reports) > 1 and not json:
        output.show(_summary(reports))
    if json:
        output.show_json([report.as_data() for report in reports])
    statuses = {report.status for report in reports}
    return 1 if "failed" in statuses else 2 if "not checked" in statuses else 0


class _Workers:
    """One worker at a time. If a player ends it, the others are checked in a new one."""

    def __init__(self, time_limit: float) -> None:
        self._time_limit, self._stack = time_limit, contextlib.ExitStack()
        self._worker: Worker | None = None

    def call(self, function: str, *arguments: object, listener: Listener | None = None) -> Any:
        self._worker = self._worker or self._stack.enter_context(
            supervised.started(self._time_limit)
        )
        try:
            return supervised.call(
                self._worker, f"arena.cli.checking:{function}", *arguments, listener=listener
            )
        except WorkerFailure:
            self.close()
            raise

    def close(self) -> None:
        self._worker = None
        self._stack.close()


def _reports(
    workers: _Workers, request: CheckRequest, target: str, is_quiet: bool
) -> list["_Report"]:
    """One of several files may fail to load, as a student's can, and the rest are still checked."""
    try:
        subjects = workers.call("list_players", request, target)
    except (BadInput, WorkerFailure) as error:
        fault: Exception = error
        if isinstance(error, WorkerFailure):
            fault = Forfeit(f"a plugin failed as it loaded: {error.details}")
        if len(request.targets) == 1 or not is_file(target):
            raise fault from None
        unread = _Report("file", target, is_quiet)
        unread.give_up(str(fault))
        return [unread]
    return [_Report(subject.kind, subject.name, is_quiet, subject) for subject in subjects]


def _summary(reports: list["_Report"]) -> str:
    statuses = [report.status for report in reports]
    lines = [f"{count(len(reports), 'player')}: {_tally(statuses)}."]
    return "\n".join([*lines, *(report.summary for report in reports)])


def _tally(statuses: list[str]) -> str:
    return ", ".join(f"{statuses.count(s)} {s}" for s in _STATUSES if s in statuses)


@attrs.define
class _Report:
    """One player's checks, printed as the worker tells of them."""

    kind: str
    name: str
    is_quiet: bool
    subject: Subject | None = None  # None for a file that did not load
    _title: str = attrs.Factory(lambda self: self.name, takes_self=True)
    _file: str = ""
    _running: str = "legal"
    _is_advising: bool = False
    _checks: list[dict[str, str]] = attrs.Factory(list)
    _advice: str | None = None
    _why_not_checked: str = ""

    def fill(
        self, workers: _Workers, request: CheckRequest, subject: Subject, chosen: set[str]
    ) -> None:
        try:
            self._advice = workers.call(
                "check_player", request, subject, chosen, listener=self._listen
            )
        except BadInput as error:
            self.give_up(str(error))
            return
        except WorkerFailure as failure:
            self._note_failure(failure)
        self._sum_up()

    def give_up(self, reason: str) -> None:
        self._why_not_checked = reason
        output.note(f"arena: {self.name} was not checked: {reason}")

    def _listen(self, kind: str, content: Any) -> None:
        if kind == "title":
            self._title, self._file = content
        elif kind == "running":
            self._running = content
        elif kind == "advising":
            self._is_advising = True
        elif kind == "outcome":
            self._add(content)

    def _note_failure(self, failure: WorkerFailure) -> None:
        if self._is_advising and self._running.startswith("would-compile"):
            self._advice = f"{CANNOT_COMPILE}{failure.details}"
        else:
            detail = f"{failure.details}\nThe checks after this one were not run."
            self._add({"check": self._running, "status": "failed", "detail": detail})

    def _add(self, outcome: dict[str, str]) -> None:
        if not self._checks:
            self._show(f"{self.kind.capitalize()} {self._title}")
        self._checks.append(outcome)
        check, status, detail = outcome["check"], outcome["status"], outcome["detail"]
        if status == "failed":
            self._show("\n      ".join([f"  FAILED   {check}", *detail.splitlines()]))
        else:
            self._show(f"  {status:8} {check:{self._width}} {detail}")

    @property
    def _width(self) -> int:
        return max(18, *map(len, self.subject.checks)) if self.subject else 0

    def _sum_up(self) -> None:
        statuses = [outcome["status"] for outcome in self._checks]
        if statuses:
            self._show(f"{count(len(statuses), 'check')}: {_tally(statuses)}.")
            self._show(f"{self._advice}\n" if self._advice else "")

    def _show(self, text: str) -> None:
        if not self.is_quiet:
            output.show(text)

    @property
    def status(self) -> str:
        if self._why_not_checked:
            return "not checked"
        statuses = {outcome["status"] for outcome in self._checks}
        return next((status for status in _STATUSES if status in statuses), "skipped")

    @property
    def summary(self) -> str:
        failed = [outcome["check"] for outcome in self._checks if outcome["status"] == "failed"]
        if failed:
            return f"  {'FAILED':11}  {self._title}: {', '.join(failed)}"
        return f"  {self.status:11}  {self._title}"

    def as_data(self) -> dict[str, object]:
        about: dict[str, object] = {
            "name": self.name.strip(),
            "kind": self.kind,
            "status": self.status,
        }
        about["file"] = self._file or None
        if self._why_not_checked:
            return about | {"why": self._why_not_checked}
        return about | {"checks": self._checks, "compiling": self._advice}
