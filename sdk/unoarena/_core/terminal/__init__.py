"""Output at a terminal: tables, progress, standings and ratings."""
