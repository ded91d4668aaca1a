"""Files in, files out. Pure: no I/O."""
