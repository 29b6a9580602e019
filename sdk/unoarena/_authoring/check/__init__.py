"""Trying a bot in every kind of decision before it is entered."""
