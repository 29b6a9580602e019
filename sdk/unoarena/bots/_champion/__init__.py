"""The champion: a small network that scores each legal action, trained by self-play.

`memory` and `features` run as plain Python in a game, and are compiled by Numba for training, so
that the network meets the same numbers in both. That is why they keep to loops over lists of a
fixed length.
"""
