"""Runs ordinary classes as native code.

`twin` lays an object out in memory, `cache` finds or loads its machine code, and only when there
is none does `compiler` import numba to make it.
"""
