"""What students call: `grader` in the notebook, and `pytest` in a terminal."""
