"""Runs players' code in another process, where a hang or a crash can be seen and survived.

`launch` starts that process, `worker` is the parent's handle on it, and `child` is its program.
"""
