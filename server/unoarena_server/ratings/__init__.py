"""Elo ratings and the intervals around them. Nothing here knows SQL."""
