"""What each admin command does: load, change, refresh, save."""
