"""Tosses coins for many games in one call, with the very bits that NumPy's PCG64 gives each."""
