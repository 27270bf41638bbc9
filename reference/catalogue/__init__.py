"""Known mistakes and other right answers, in a module named after the reference module that they vary."""
