"""For the project's developers: the benchmark, the Gradescope rehearsal, and synthetic submissions."""
