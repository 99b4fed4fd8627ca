"""The built-in learners, adversaries and losses. They use only the public API of arena."""
