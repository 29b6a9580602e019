"""Games between local bots, and what their results say."""
