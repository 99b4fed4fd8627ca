"""What a run of a job tells its user."""

import numpy as np

from arena.forecasting.backtest import silence
from arena.forecasting.daily.day import Day
from arena.forecasting.daily.incoming import Incoming
from arena.forecasting.daily.merging import News
from arena.forecasting.mixer import is_blank
from arena.tables.messages import listed
from arena.wording import count


def notes_on(day: Day, is_first: bool) -> list[str]:
    incoming, news, notes = day.incoming, day.news, list(day.remarks)
    if incoming.sheet.names and not is_first:
        seen = len(np.unique(news.seen))
        notes.append(f"Found {count(len(day.new), 'new row')}, and {seen:,} seen before.")
        if day.new_series:
            notes.append(f"Took on {day.new_series:,} new series.")
    if day.newcomers:
        notes.append(f"Took on {listed(day.newcomers)}, as if asleep so far.")
    if day.leavers:
        notes.append(f"Today's table lacks {listed(day.leavers)}: asleep until it is back.")
    if len(news.tied):
        notes.append(
            f"In {count(len(news.tied), 'new row')}, the {day.settings.column('time')} is also "
            "another row's. Rows that share one are issued together, and none sees another's "
            "outcome. If a further column tells their times apart, start another state that has "
            "both as --time."
        )
    notes += _on_rows(incoming, news)
    for table in day.alone:
        path = table.incoming.table.path
        notes += (told := _on_rows(table.incoming, table.news))
        if not (told or incoming.sheet.names):
            notes.append(f"{path} has no new outcome for the job's rows.")
        if early := int((~table.is_matched).sum()):
            notes.append(f"The job has no row for {count(early, 'outcome')} in {path}.")
    if incoming.sheet.names:
        is_silent = is_blank(incoming.sheet.forecasts)
        is_silent[news.seen] = False
        notes += silence(day.table.lines[is_silent])
    return notes


def _on_rows(incoming: Incoming, news: News) -> list[str]:
    goes_on = "The job goes on as a run on the {} table would, and no issued forecast changes."
    endings = {
        "corrected": f"the outcome was corrected. {goes_on.format('corrected')}",
        "revised": f"the forecasts were revised. {goes_on.format('revised')}",
        "inserted": f"new, though later rows have been issued. {goes_on.format('completed')}",
        "backfilled": (
            "forecasts that are filled in for earlier rows are not used. To learn from them, pass "
            "--allow-revisions."
        ),
        "outdated": (
            "this file came before, and the job has had other numbers since, which it keeps. To go "
            "back to these, pass --allow-revisions."
        ),
    }
    notes = []
    if arrived := len(np.unique(news.arrived)):
        notes.append(f"Learnt {count(arrived, 'outcome')} that had been waiting.")
    for name, ending in endings.items():
        if len(rows := np.unique(getattr(news, name))):
            notes.append(f"{incoming.named(rows)}: {ending}")
    return notes
