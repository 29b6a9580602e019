"""Renaming and removing an account, which reach into its bots, tournaments and logs."""
