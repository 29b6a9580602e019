"""Events as integers: `kind | seat << 8 | value << 16`. No other module knows that layout.

The engine, the stream and the logs all use these numbers, so a kind's number never changes.
"""

import struct
from typing import Final

ROUND_START: Final = 0
CUT: Final = 1
TURN_UP: Final = 2
PUT_BACK: Final = 3
PLAY: Final = 4
PASS: Final = 5
NO_CARD: Final = 6
COLOR: Final = 7
SKIP: Final = 8
REVERSE: Final = 9
PLAY_AGAIN: Final = 10
CALL_UNO: Final = 11
STAY_SILENT: Final = 12
CATCH: Final = 13
LET_GO: Final = 14
CHALLENGE: Final = 15
ACCEPT: Final = 16
BLUFF: Final = 17
HONEST: Final = 18
TARGET: Final = 19
FLIP: Final = 20
CANNOT_ANSWER: Final = 21
SWAP_HANDS: Final = 22
PASS_HANDS: Final = 23
DISCARD: Final = 24
RESHUFFLE: Final = 25
LEAVE: Final = 26
TURN_LIMIT: Final = 27
ROUND_END: Final = 28
SCORE: Final = 29
GAME_END: Final = 30

# From 128 up, only the event's own seat may see its card.
PRIVATE: Final = 128
DEAL: Final = 128
DRAW: Final = 129
TAKE: Final = 130
SHOW: Final = 131
RECEIVE: Final = 132

NO_SEAT: Final = 0xFF
HIDDEN: Final = 0xFFFF

EVENT_BYTES: Final = 4


def encode(kind: int, seat: int, value: int) -> int:
    return kind | seat << 8 | value << 16


def kind_of(code: int) -> int:
    return code & 0xFF


def seat_of(code: int) -> int:
    """NO_SEAT for an event that is nobody's."""
    return (code >> 8) & 0xFF


def value_of(code: int) -> int:
    """A card, a colour, a seat or an amount, as the kind says. HIDDEN for another seat's card."""
    return code >> 16


PLAYED: Final = [[encode(PLAY, seat, card) for card in range(256)] for seat in range(10)]
"""The commonest event, ready made for each seat and card."""


def dealt(order: list[int], cards: list[int]) -> list[int]:
    """The events of dealing cards, one at a time, round the seats in `order`."""
    heads = [DEAL | seat << 8 for seat in order] * (len(cards) // len(order))
    return [heads[i] | cards[i] << 16 for i in range(len(cards))]


def seen_by(codes: list[int], start: int, stop: int, seat: int) -> list[int]:
    """What `seat` may know of some events. Everything shown to a seat passes through here."""
    return [
        code | HIDDEN << 16 if code & PRIVATE and (code >> 8) & 0xFF != seat else code
        for code in codes[start:stop]
    ]


_PACKERS: Final = [struct.Struct(f"<{count}I").pack for count in range(64)]


def pack(codes: list[int]) -> bytes:
    """Four bytes an event: kind, seat, and the value's low and high byte."""
    count = len(codes)
    return _PACKERS[count](*codes) if count < 64 else struct.pack(f"<{count}I", *codes)


def unpack(data: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(data) // EVENT_BYTES}I", data))


def to_planes(codes: list[int]) -> bytes:
    """Every kind, then every seat, and so on: like bytes together compress better."""
    packed = pack(codes)
    return b"".join([packed[plane::EVENT_BYTES] for plane in range(EVENT_BYTES)])


def from_planes(planes: bytes) -> list[int]:
    count = len(planes) // EVENT_BYTES
    packed = bytearray(EVENT_BYTES * count)
    for plane in range(EVENT_BYTES):
        packed[plane::EVENT_BYTES] = planes[plane * count : (plane + 1) * count]
    return unpack(bytes(packed))
