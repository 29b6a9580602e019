"""Measuring games' luck, and analysing bots, in processes beside the arena's own."""
