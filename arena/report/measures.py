"""Says in words what a run's numbers measure."""

from arena.tournament.estimates import LOSS, REGRET
from arena.tournament.ranking.leaderboard import Leaderboard


def measured_by(board: Leaderboard) -> str:
    """The words that follow "regret" in a title."""
    return f"against {board.against.description}{rules_of(board)}"


def measure_title(board: Leaderboard, y: str) -> str:
    """`y` is "regret", "loss" or a metric."""
    if y == REGRET:
        return f"Mean regret {measured_by(board)}"
    return f"Mean {'total loss' if y == LOSS else y.removeprefix('metric:')}{rules_of(board)}"


def rules_of(board: Leaderboard) -> str:
    """The loss and the delay, if there are any, as words that follow a title."""
    words = f" under {board.loss} loss" if board.loss else ""
    return f"{words} at delay {board.delay:,}" if board.delay else words
