"""`autograder mark`: pages on which people mark written answers and adjust scores."""
