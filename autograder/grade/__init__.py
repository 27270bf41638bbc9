"""Grade with a built bundle: on Gradescope, under otter, or a whole class at once."""
