"""The command that runs the benchmarks."""
