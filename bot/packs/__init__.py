"""The lists that ship with the project."""
