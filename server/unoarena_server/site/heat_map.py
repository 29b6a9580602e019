"""Head-to-head results as shades, and a whole tournament's as one small picture."""

import struct
import zlib
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass

from unoarena_server.ratings.intervals import wilson

# UNO is mostly luck, so the shades lie close around an even score.
_EDGES = (0.30, 0.38, 0.44, 0.48, 0.52, 0.56, 0.62, 0.70)
# Even games added to each side, so that a lucky handful does not get a strong shade.
_DOUBT = 4
_LOSING, _EVEN, _WINNING = (226, 120, 30), (128, 134, 146), (44, 122, 222)
_OPACITIES = (255, 190, 120, 60, 30, 60, 120, 190, 255)


def shade(wins: int, losses: int) -> int:
    """From 0, far behind, to 8, far ahead."""
    return bisect(_EDGES, (wins + _DOUBT) / (wins + losses + 2 * _DOUBT))


@dataclass(frozen=True)
class Score:
    wins: int
    losses: int
    walkovers: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.losses

    @property
    def rate(self) -> float:
        return self.wins / max(1, self.games)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.wins, self.games)

    @property
    def clear(self) -> bool:
        """Whether luck is an unlikely reason for the lead."""
        low, high = self.interval
        return not low <= 0.5 <= high

    @property
    def shade(self) -> int:
        return shade(self.wins, self.losses)


def picture(size: int, scores: Iterable[tuple[int, int, int, int]]) -> bytes:
    """A PNG with a pixel for each pair, from (row, column, wins, losses) of half of them.

    It is see-through, so that it suits a light page and a dark one.
    """
    # Each line starts with a filter byte, and colour 0 is for pairs that have not met.
    stride = size + 1
    pixels = bytearray(stride * size)
    for row, column, wins, losses in scores:
        level = shade(wins, losses)
        pixels[row * stride + column + 1] = 1 + level
        pixels[column * stride + row + 1] = len(_OPACITIES) - level
    chunks = (
        (b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 3, 0, 0, 0)),
        (b"PLTE", bytes([0, 0, 0, *_LOSING * 4, *_EVEN, *_WINNING * 4])),
        (b"tRNS", bytes([0, *_OPACITIES])),
        (b"IDAT", zlib.compress(pixels, 1)),
        (b"IEND", b""),
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
