"""Alembic's scripts. `scripts/new_migration.py` drafts one from a change to the models."""
