"""Speed, memory and ban benchmarks. `docs/benchmarks.md` has the figures and the methods."""
