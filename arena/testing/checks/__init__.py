"""The named checks. Each takes a trial, and its docstring says what it holds the player to."""
