"""A class as its results folder holds it: students, their uploads, and what people decided."""
