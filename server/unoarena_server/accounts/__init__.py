"""Accounts, their tokens and rosters, and the audit trail."""
