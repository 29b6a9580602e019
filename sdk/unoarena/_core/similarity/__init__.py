"""What a sandbox and the arena must agree on to compare uploads: fingerprints and positions."""
