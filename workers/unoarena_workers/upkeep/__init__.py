"""The periodic work that moves tournaments on. Doing any of it twice is harmless."""
