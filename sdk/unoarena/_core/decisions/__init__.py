"""Games as a table, with a row for each decision."""
