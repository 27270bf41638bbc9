"""A whole class: downloads, grading on every core, pages and spreadsheets."""
