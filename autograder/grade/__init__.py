"""Grade one submission with a built bundle: for Gradescope, for otter, or for a class."""
