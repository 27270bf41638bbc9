"""Run a submission in a worker process, under limits and in isolation."""
