"""Characters and lorebooks."""
