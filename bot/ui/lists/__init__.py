"""`/config logit-bias`: tending, uploading and exporting the list."""
