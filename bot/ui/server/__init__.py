"""`/config access`, `prompt` and `delete-data`."""
