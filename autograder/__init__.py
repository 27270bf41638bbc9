"""A homework autograder. Importing it stays cheap: every grading run starts here."""

__version__ = "1.0.0"
