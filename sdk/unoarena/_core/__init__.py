"""What the SDK shares with the server and the workers. Not a public API."""
