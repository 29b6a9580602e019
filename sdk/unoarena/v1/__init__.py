"""The contract, generated from proto/unoarena/v1 by `make generate`."""
