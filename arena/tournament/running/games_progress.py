"""Shows how far a run has come."""

from arena.tournament.progress import Progress
from arena.tournament.roster import Roster
from arena.tournament.running import schedule
from arena.tournament.running.steps import Seeds
from arena.tournament.store.records import StoredGames
from arena.wording import count


class GamesProgress(Progress):
    """Weighs each game by its likely cost."""

    def __init__(self, unplayed: Seeds, roster: Roster) -> None:
        super().__init__()
        batched = schedule.worth_batching(unplayed, roster)
        self._cost = {c.key: schedule.seconds(c, roster, c.key in batched) for c in unplayed}
        self.seconds = sum(self._cost[cell.key] * len(seeds) for cell, seeds in unplayed.items())
        self._a_round = min((self._cost[cell.key] / cell.rounds for cell in unplayed), default=0)
        self._all_games = count(sum(map(len, unplayed.values())), "game")
        self._games, self._done = 0, 0.0

    def advance(self, outcomes: list[StoredGames], pool: schedule.Pool) -> None:
        self._games += sum(outcome.games for outcome in outcomes)
        self._done += sum(self._cost[outcome.cell] * outcome.games for outcome in outcomes)
        compiling = f", compiling {', '.join(names)}" if (names := pool.compiling) else ""
        share = min(1.0, (self._done + self._a_round * pool.rounds_in_play) / self.seconds)
        self.show(share, f"{self._games:,} of {self._all_games}{compiling}")
