"""What the bot says to admins."""
