"""Reading and validating a tournament file."""
