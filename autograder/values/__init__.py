"""What crosses the boundary between the judge and a submission, and how two values compare."""
