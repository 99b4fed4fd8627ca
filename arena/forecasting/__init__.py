"""Combining real forecasts: all at once, a round at a time, or as a daily job on a file."""
