"""`/usage`."""
