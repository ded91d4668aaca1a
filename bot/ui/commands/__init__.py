"""Slash commands. Each parses, calls one service and renders; `tree.py` arranges them."""
