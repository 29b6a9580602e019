"""Checking users' names, and reporting a file's mistakes."""
