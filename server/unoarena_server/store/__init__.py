"""The tables, transactions and migrations, and the care of a whole database."""
