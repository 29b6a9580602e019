"""Measurements of speed, each beside its baseline."""
