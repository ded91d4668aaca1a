"""`/config provider` and `/model text`."""
