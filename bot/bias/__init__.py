"""Entries, token choice, the bias map and the output check. Pure: no I/O."""
