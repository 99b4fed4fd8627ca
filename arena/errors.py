"""The errors that arena raises on purpose."""


class BadInput(ValueError):
    """Something that the user gave cannot be used. The command line exits with 2."""

    def __init__(self, reason: str = "", role: str = "") -> None:
        super().__init__(reason)
        self.role = role  # set when it is one player's parameters that are at fault


class Unfit(BadInput):
    """Raised by a player's constructor when the game does not suit it. Tournaments skip it."""

    def __init__(self, reason: str = "", role: str = "learner") -> None:
        super().__init__(reason, role)


class Uncopyable(Unfit):
    """An adversary needs copies of a learner that has none. The learner sits the game out."""


class Forfeit(Exception):
    """A player raised an exception or broke a rule. `role` says which, and `round` when."""

    def __init__(self, message: str, role: str = "", round: int = 0) -> None:
        super().__init__(message)
        self.role = role
        self.round = round
