"""The first release's import paths. Each feature has a package of its own now."""
