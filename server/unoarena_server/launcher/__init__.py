"""Starting an arena's processes, and keeping them running."""
