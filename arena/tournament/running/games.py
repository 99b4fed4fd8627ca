"""The job that plays games, stores their arrays, and finds what is to be known of each."""

import contextlib
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.batch import Apart, Batch, Seats
from arena.game.engine.dealing import block_length
from arena.game.game import Game, Record
from arena.game.match import Match
from arena.game.roles import ENGINE
from arena.game.summaries import Summaries
from arena.tournament.running import rehearsal
from arena.tournament.running.assessing import Assessor, Pending
from arena.tournament.running.jobs import Job, failed
from arena.tournament.running.judging import games_judged
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.measuring import Overruns
from arena.tournament.running.recording import JobArrays, Recording
from arena.tournament.running.redealing import LARGEST_KEPT, Redealer
from arena.tournament.running.seating import Seating
from arena.tournament.running.steps import Seeds, Step, Steps
from arena.tournament.store.arrays import ArrayWriter
from arena.tournament.store.records import Cell, StoredGames, as_bytes
from arena.workers.status import Slot


@attrs.define
class Games(Job[StoredGames]):
    """Games of one adversary at one size, seed after seed."""

    full: bool
    first_seed: int
    root: Path
    needs_history: bool = False  # for metrics, or for the comparator
    overruns: Overruns = attrs.Factory(Overruns)  # the jobs of a run share it
    batched: frozenset[str] = frozenset()  # the cells that would repay the trace of a batch

    def drop_seeds_after(self, overrun: StoredGames) -> None:
        """They forfeit unplayed. A job that has begun is not affected."""
        steps = Steps.of(self.steps)
        is_its_cell = np.array([cell.key == overrun.cell for cell in steps.cells], bool)
        self.steps = steps[~is_its_cell[steps.owners] | (steps.seeds <= overrun.seed)]

    def unfinished(self, results: list[StoredGames]) -> Sequence[Step]:
        """A result may hold many games, and those of a batch come before those played alone."""
        steps = Steps.of(self.steps)
        return steps[steps.places_without(results)]

    def failure(self, cell: Cell, outcome: StoredGames) -> StoredGames:
        return outcome

    def run(self, players: LoadedRoster) -> Iterator[list[StoredGames]]:
        with contextlib.closing(ArrayWriter(self.root / uuid.uuid4().hex[:16])) as writer:
            playing = _Playing(self, players, writer)
            for places in playing.seating.stretches(playing.steps):
                yield from playing.outcomes(places)


class _Playing:
    """One job in its worker, with what its games have in common."""

    def __init__(self, job: Games, players: LoadedRoster, writer: ArrayWriter) -> None:
        self.job, self.players, self.options, self.writer = job, players, players.options, writer
        self.steps = Steps.of(job.steps)
        self.seeds = len(self.steps.seed_ends())
        self.assessor = Assessor(players, job.overruns, job.needs_history)
        self.seating = Seating(players, set(job.batched), job.full, job.needs_history)
        self.is_paced = False
        self.redealers: dict[tuple[str, int], Redealer] = {}  # only the latest, by its deal
        self.signatures: dict[tuple[str, int], str] = {}  # by cell and seed
        self.rehearsed: dict[str, Forfeit | None] = {}  # by cell
        self._arrays: JobArrays | None = None

    def outcomes(self, places: slice) -> Iterator[list[StoredGames]]:
        """Whatever runs a player's code in one game first shows its step, to take any blame."""
        steps = self.steps[places]
        known, pending = self._together(steps.by_cell())
        yield [part for games in known for part in self._signed(games)]
        for place in steps.places_without(known).tolist():
            self.players.parent.status[Slot.STEP] = places.start + place
            cell, seed = steps[place]
            ask = pending.get((cell.key, seed))
            yield self._signed(ask() if ask else self._alone(cell, seed))

    def _signed(self, games: StoredGames) -> list[StoredGames]:
        """A signature is of one seed, so its game has a row to itself."""
        if not (signature := self.signatures.pop((games.cell, games.seed), "")):
            return [games]
        first = games.only(games.seed)._replace(signature=signature)
        return [first, games.after(games.seed)] if games.games > 1 else [first]

    def _recording(self, games: Seeds, match: Match) -> Recording:
        self._arrays = self._arrays or JobArrays(self.writer, self.job.full, self.steps, match)
        return Recording(self._arrays, games)

    def _first_unjudged(self, cell: Cell) -> float:
        """A seed, or infinity."""
        first = self.job.first_seed if cell.is_random else 0
        return first + games_judged(cell, self.job.full)

    def _prepare(self, cell: Cell, seed: int) -> None:
        """Time the dealer, sign the players and rehearse the game, where each is due."""
        signer, options = self.players.signer, self.options
        is_first = seed == self.job.first_seed or not cell.is_random
        is_unsigned = signer and cell.key not in signer.signed
        if self.is_paced and not (is_first or is_unsigned):
            return
        match = self.players.match(cell, seed)
        if not (self.is_paced or cell.is_tailored):
            if match.is_dealt:
                self.players.parent.allow_dealing(match.dealing_seconds(options))
            self.is_paced = True
        # The built-ins are known to repeat themselves.
        is_unrehearsed = signer and is_first and cell.key not in self.rehearsed
        opening = rehearsal.opening(match, options) if is_unrehearsed or is_unsigned else None
        if signer and is_unsigned:
            self.signatures[cell.key, seed] = signer.sign(match, options, opening)
            signer.signed.add(cell.key)
        if is_unrehearsed:
            self.rehearsed[cell.key] = rehearsal.unrepeatable(match, options, opening)
        if is_first and (forfeit := self.rehearsed.get(cell.key)):
            raise forfeit

    def _together(self, games: Seeds) -> tuple[list[StoredGames], Pending]:
        """Play those that can be played as a batch."""
        seating, seats = self.seating, list[tuple[Cell, Seats]]()
        games = {  # a mere sample of judged games would not repay a trace with a full record
            cell: seeds if cell.judges_all else seeds[seeds >= self._first_unjudged(cell)]
            for cell, seeds in games.items()
        }
        while chosen := {c: own for c, own in games.items() if len(own) and c.key in seating.cells}:
            try:
                if seats := seating.seats(chosen, self._prepare):
                    return self._play_batch(seats, {cell: chosen[cell] for cell, _ in seats})
            except Apart as apart:
                seating.cells -= {seats[number][0].key for number in apart.seats}
            except BaseException:  # alone, the game will say who failed and when
                seating.cells.clear()
            finally:
                self.options.show_turn(ENGINE)
                self.players.parent.status[Slot.BATCH] = 0
                self.players.settings.restore()
        return [], {}

    def _play_batch(
        self, seats: list[tuple[Cell, Seats]], games: Seeds
    ) -> tuple[list[StoredGames], Pending]:
        job, (first, (template, _)) = self.job, seats[0]
        are_kept = np.array([self.assessor.needs_rounds(cell) for cell, _ in seats])
        is_full = job.full or bool(are_kept.any())
        batch = Batch([own for _, own in seats], is_full, self.seating.show_move)
        recording = self._recording(games, template.match)
        summaries = Summaries(len(batch.owners), first.checkpoints)
        blocks: dict[int, list[Record]] = defaultdict(list)  # by game
        for numbers, block in batch.blocks(summaries):
            recording.add(numbers, block)
            for member in np.flatnonzero(are_kept[batch.owners[numbers]]).tolist():
                blocks[int(numbers[member])].append({name: block[name][member] for name in block})
        if job.full:
            recording.write_means(batch.means(recording.dealing))
        columns = {cell: own.template.game.columns(job.full) for cell, own in seats}
        return self.assessor.of_batch(recording.outcomes(summaries, columns), batch, blocks)

    def _alone(self, cell: Cell, seed: int) -> StoredGames:
        match = None
        try:
            match = self.players.match(cell, seed)
            self._prepare(cell, seed)
            outcome = self._play(cell, match)
        except (Forfeit, BadInput) as error:  # parameters were sound at the first seed
            outcome = failed(cell, seed, error)
        return self._with_table(outcome, cell, match) if match and cell.is_tailored else outcome

    def _start(self, cell: Cell, match: Match) -> Game:
        deal = _deal_of(cell, match)
        is_wanted_again = len(self.job.steps) > self.seeds or not match.adversary.is_random
        is_kept = cell.is_tailored or (match.shares_deal and is_wanted_again)
        if not is_kept or 8 * match.experts * match.rounds > LARGEST_KEPT:
            return match.start(self.options)
        if deal not in self.redealers:
            self.redealers = {deal: Redealer(match.build_adversary(self.options))}
        self.redealers[deal].rewind()
        return match.start(self.options, self.redealers[deal])

    def _with_table(self, outcome: StoredGames, cell: Cell, match: Match) -> StoredGames:
        """Losses that took a search to find are kept, since another machine may find others."""
        deal = _deal_of(cell, match)
        redealer = None if match.setting.loss else self.redealers.get(deal)
        if not redealer or (table := redealer.whole_table(cell.experts, cell.rounds)) is None:
            return outcome
        is_unit = bool(getattr(redealer, "unit_losses", False))
        name, checksum = self.writer.write_table(f"{deal[0]}-{deal[1]}", table, is_unit)
        return outcome._replace(
            folder=self.writer.path.name,
            checked=f"{outcome.checked} {name}".strip(),
            checksums=outcome.checksums + as_bytes(checksum),
        )

    def _play(self, cell: Cell, match: Match) -> StoredGames:
        job, game, judge = self.job, self._start(cell, match), None
        if match.seed < self._first_unjudged(cell):
            judge = self.assessor.judge(cell, match.seed, game, cell.learner_is_random)
        needs_history = job.needs_history or (judge and judge.wants_history)
        whole = game.play(cell.rounds) if needs_history else None
        recording = self._recording({cell: np.array([match.seed])}, match)
        summaries = Summaries(1, cell.checkpoints)
        for block in _cut(whole) if whole else game.blocks(cell.rounds, job.full or bool(judge)):
            summaries.extend(block["regrets"], block["paid"])
            if job.full:
                recording.add(np.zeros(1, int), {name: rows[None] for name, rows in block.items()})
            if judge:
                judge.add(block)
        if job.full:
            means = match.means_after(game)  # which may fail, in any game
            recording.write_means([means] * len(recording.dealing))
        ((_, outcome),) = recording.outcomes(summaries, {cell: game.columns(job.full)})
        return self.assessor.assessed(outcome, cell, game, whole, judge)


def _deal_of(cell: Cell, match: Match) -> tuple[str, int]:
    """Games for which this is equal meet the same sequence, if it is fixed in advance."""
    return cell.key if cell.is_tailored else "", match.seed if match.adversary.is_random else 0


def _cut(whole: Record) -> Iterator[Record]:
    """Into the blocks in which it was played."""
    rounds, experts = whole["weights"].shape
    for start in range(0, rounds, step := block_length(experts)):
        yield {name: rows[start : start + step] for name, rows in whole.items()}
