"""Seeds, and the shuffle that anyone can redo from one."""

import hashlib
import operator
import os
from typing import Final, SupportsIndex, cast

from unoarena.rules._errors import InvalidInputError

SEED_BYTES: Final = 32

# For each count of choices, the bytes from here up would favour the low remainders.
_UNBIASED_BELOW: Final = [256 - 256 % max(count, 1) for count in range(257)]


def make_seed(seed: object) -> bytes:
    """A 256-bit seed from a number, 32 bytes or 64 hex digits; a secret one from None."""
    if seed is None:
        return os.urandom(SEED_BYTES)
    data = b""
    try:
        if isinstance(seed, (bytes, bytearray)):
            data = bytes(seed)
        elif isinstance(seed, str):
            data = bytes.fromhex(seed)
        else:
            data = operator.index(cast(SupportsIndex, seed)).to_bytes(SEED_BYTES, "big")
    except (OverflowError, TypeError, ValueError):
        pass
    if len(data) != SEED_BYTES:
        raise InvalidInputError("A seed is a number from 0 to 2**256 - 1, or 64 hex digits.")
    return data


def seed_hash(seed: bytes) -> bytes:
    """What seats are told before the deal."""
    return hashlib.sha256(seed).digest()


def shuffle(cards: list[int], seed: bytes, number: int) -> None:
    """Fisher–Yates, in place, for at most 256 cards. `number` counts a game's shuffles from 0."""
    stream = hashlib.shake_256(seed + number.to_bytes(4, "big"))
    left = len(cards)
    used = 0
    while left > 1:
        data: bytes = stream.digest(used + left + 64)[used:]
        used += len(data)
        for byte in data:
            if byte < _UNBIASED_BELOW[left]:
                other = byte % left
                left -= 1
                cards[left], cards[other] = cards[other], cards[left]
                if left == 1:
                    return
