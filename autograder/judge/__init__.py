"""Run the checks, and decide and explain each verdict."""
