"""Bots in any language, which speak lines of JSON on standard input and output."""
