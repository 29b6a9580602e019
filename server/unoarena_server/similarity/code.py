"""Which uploads share code, and where. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unoarena._core.similarity.fingerprints import RUN, Code

FEWEST_TOKENS = 60
"""About six lines. Less is shared by chance."""
LEAST_SHARE = 0.5
ENOUGH_TOKENS = 400
"""So much is listed whatever share it is of the two."""
COMMON_IN = 10
"""Code in more different uploads than this, and than a tenth of them all, is taken for given."""

_NO_RUN = -1
_MOST_PLACES = 8
_BRIDGED_LINES = 5

Hashes = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Source:
    """An upload's tokens, file after file."""

    def __init__(self, code: Code) -> None:
        files = code["files"]
        self.names = [file["name"] for file in files]
        self.files = np.repeat(np.arange(len(files)), [len(file["lines"]) for file in files])
        self.lines = np.array([line for file in files for line in file["lines"]], np.int32)
        self.runs: Hashes = np.full(len(self.lines), _NO_RUN)
        """The fingerprint that starts at each token."""
        for file, start in zip(files, np.searchsorted(self.files, range(len(files))), strict=True):
            self.runs[start : start + len(file["hashes"])] = file["hashes"]

    @cached_property
    def hashes(self) -> Hashes:
        return np.unique(self.runs[self.runs != _NO_RUN])

    def covered(self, hashes: Hashes) -> Mask:
        """The tokens that lie in a run with one of these fingerprints."""
        started = np.cumsum(np.isin(self.runs, hashes), dtype=np.int32)
        started[RUN:] -= started[:-RUN].copy()
        return started > 0

    def places(self, tokens: Mask) -> tuple[str, ...]:
        """The longest stretches of these tokens, such as `bot.py:12-40`, in order."""
        files, lines = self.files[tokens], self.lines[tokens]
        breaks = np.flatnonzero((np.diff(files) != 0) | (np.diff(lines) > _BRIDGED_LINES)) + 1
        stretches = [each for each in np.split(np.arange(len(lines)), breaks) if len(each)]
        longest = sorted(sorted(stretches, key=len)[-_MOST_PLACES:], key=lambda each: each[0])
        spans = ((self.names[files[x[0]]], sorted({*lines[x[[0, -1]]]})) for x in longest)
        return tuple(f"{name}:{'-'.join(map(str, ends))}" for name, ends in spans)


@dataclass(frozen=True)
class Overlap:
    tokens: int
    share: float
    """Of the own code of the one that has less."""

    @property
    def is_notable(self) -> bool:
        enough = FEWEST_TOKENS if self.share >= LEAST_SHARE else ENOUGH_TOKENS
        return self.tokens >= enough


class CodeComparison:
    """Uploads are known by their places in `sources`."""

    def __init__(self, sources: Sequence[Source], given: Sequence[Source]) -> None:
        self._sources = sources
        self._given = np.unique(_joined([each.hashes for each in given]))
        added = [np.setdiff1d(each.hashes, self._given, assume_unique=True) for each in sources]
        common = _common(added)
        self._hashes = [np.setdiff1d(each, common, assume_unique=True) for each in added]
        discounted = np.union1d(self._given, common)
        self._own = [~each.covered(discounted) for each in sources]
        self._shared = _shared_counts(self._hashes)

    def is_all_given(self, upload: int) -> bool:
        source = self._sources[upload]
        return bool(len(source.hashes)) and bool(source.covered(self._given).all())

    def added_tokens(self, upload: int) -> int:
        return int((~self._sources[upload].covered(self._given)).sum())

    def candidates(self) -> Iterator[tuple[int, int]]:
        """The pairs that may be notable, the likeliest first."""
        sizes = np.maximum(self._shared.diagonal(), 1)
        shares = self._shared / np.minimum.outer(sizes, sizes)
        # Even where every second line is changed, a quarter of a copy's runs are whole.
        may_be = (shares >= LEAST_SHARE / 4) | (self._shared >= ENOUGH_TOKENS // 4)
        first, second = np.nonzero(np.triu(may_be & (self._shared >= FEWEST_TOKENS // 4), 1))
        for at in np.argsort(-shares[first, second], kind="stable"):
            yield int(first[at]), int(second[at])

    def overlap(self, first: int, second: int) -> Overlap:
        if not self._shared[first, second]:
            return Overlap(0, 0.0)
        own = min(int(self._own[each].sum()) for each in (first, second))
        tokens = min(int(each.sum()) for each in self._shared_tokens(first, second))
        return Overlap(tokens, tokens / max(own, 1))

    def places(self, first: int, second: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        ours, theirs = self._shared_tokens(first, second)
        return self._sources[first].places(ours), self._sources[second].places(theirs)

    def _shared_tokens(self, first: int, second: int) -> tuple[Mask, Mask]:
        both = np.intersect1d(self._hashes[first], self._hashes[second], assume_unique=True)
        ours, theirs = (self._sources[x].covered(both) & self._own[x] for x in (first, second))
        return ours, theirs


def _joined(arrays: Sequence[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.int64), *arrays])


def _common(uploads: Sequence[Hashes]) -> Hashes:
    """Plain copies count once, or a large enough ring of them would hide itself."""
    different = list({each.tobytes(): each for each in uploads}.values())
    hashes, counts = np.unique(_joined(different), return_counts=True)
    return hashes[counts > max(COMMON_IN, len(different) / 10)]


def _shared_counts(uploads: Sequence[Hashes]) -> NDArray[np.int32]:
    """How many fingerprints each two have in common."""
    hashes, columns = np.unique(_joined(uploads), return_inverse=True)
    rows = np.repeat(np.arange(len(uploads)), [len(each) for each in uploads])
    holds = sparse.csr_array(
        (np.ones(len(rows), np.int32), (rows, columns)), shape=(len(uploads), len(hashes))
    )
    return np.asarray((holds @ holds.T).toarray())
