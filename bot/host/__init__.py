"""The terminal commands of whoever hosts the bot."""
