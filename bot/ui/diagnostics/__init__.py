"""Commands that only look: `status`, `request`, `test` and `preview`."""
