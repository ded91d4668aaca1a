"""Discord: commands, views and wording."""
