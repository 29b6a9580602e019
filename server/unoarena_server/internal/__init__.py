"""The private contract between workers and arbiters."""
