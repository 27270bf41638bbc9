"""Turn a course folder into bundles, and audit them."""
