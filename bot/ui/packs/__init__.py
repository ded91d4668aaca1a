"""`/config pack`."""
