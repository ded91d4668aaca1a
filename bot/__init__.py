"""Hushword: a Discord chat bot whose admins decide which words it uses."""
