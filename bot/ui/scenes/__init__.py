"""Scenes: a channel's talk as the history, and characters who answer in it."""
