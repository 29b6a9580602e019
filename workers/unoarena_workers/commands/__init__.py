"""Commands that need the server extra. They import it only when they run."""
