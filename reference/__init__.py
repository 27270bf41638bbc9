"""Model solutions. A docstring becomes the stub's, so it gives shapes and never the formula."""
