"""`/config sampling` and `/config output`."""
