"""Searching for a bot's best settings, and measuring what they gain."""
