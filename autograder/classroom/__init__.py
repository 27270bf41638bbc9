"""A whole class: downloads, grading on every core, the gradebook, marking, and what is handed back."""
