"""Seeds, and the shuffle that anyone can redo from one."""

import hashlib
import secrets
from typing import Final

from unoarena.rules._errors import InvalidInputError

SEED_BYTES: Final = 32

# For each count of choices, the bytes from here up would favour the low remainders.
_UNBIASED_BELOW: Final = [256 - 256 % max(count, 1) for count in range(257)]


def make_seed(seed: int | bytes | str | None) -> bytes:
    """A 256-bit seed from a number, 32 bytes or 64 hex digits; a secret one from None."""
    if seed is None:
        return secrets.token_bytes(SEED_BYTES)
    try:
        if isinstance(seed, int):
            return seed.to_bytes(SEED_BYTES, "big")
        data = bytes.fromhex(seed) if isinstance(seed, str) else seed
    except (OverflowError, ValueError):
        data = b""
    if len(data) != SEED_BYTES:
        raise InvalidInputError("A seed is a number from 0 to 2**256 - 1, or 64 hex digits.")
    return data


def seed_hash(seed: bytes) -> bytes:
    """What seats are told before the deal."""
    return hashlib.sha256(seed).digest()


def shuffle(cards: list[int], seed: bytes, number: int) -> None:
    """Fisher–Yates, in place, for at most 256 cards. `number` counts a game's shuffles from 0."""
    stream = hashlib.shake_256(seed + number.to_bytes(4, "big"))
    last = len(cards) - 1
    used = 0
    while last > 0:
        data = stream.digest(used + 2 * last + 16)[used:]
        used += len(data)
        for byte in data:
            if byte < _UNBIASED_BELOW[last + 1]:
                other = byte % (last + 1)
                cards[last], cards[other] = cards[other], cards[last]
                last -= 1
                if last == 0:
                    return
