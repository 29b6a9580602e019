"""Playing matches: leasing them, having an arbiter run them, and committing their games."""
