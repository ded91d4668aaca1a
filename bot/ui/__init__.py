"""Discord. Each feature has a package with its commands and its wording; the modules here are shared."""
