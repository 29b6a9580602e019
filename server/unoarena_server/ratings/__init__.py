"""Elo. `fit` and `intervals` are pure mathematics; the rest keeps their results in SQL."""
