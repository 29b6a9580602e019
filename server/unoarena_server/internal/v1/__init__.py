"""Generated from proto/unoarena_server by `make generate`."""
