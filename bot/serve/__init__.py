"""Runs `hushword serve`, which puts the engine behind an HTTP server that speaks the providers' protocols."""
