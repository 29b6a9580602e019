"""From what the examinations found to the lists of a report. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from unoarena import records
from unoarena._core.similarity.positions import OWN_LUCK, SAME_LUCK
from unoarena_server.similarity.code import CodeComparison, Source
from unoarena_server.similarity.play import Answers, PlayComparison, as_rows

MOST_PAIRS = 500
"""That are listed for their code, and as many for their play."""

_MOST_CANDIDATES = 10 * MOST_PAIRS

Pair = tuple[int, int]


@dataclass(frozen=True)
class Entry:
    name: str
    """Such as `ada/sly@3`."""
    digest: str
    source: Source
    answers: bytes

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]


class Findings:
    def __init__(
        self,
        entries: Sequence[Entry],
        given: Sequence[Entry],
        house: Mapping[str, bytes],
        plain: Answers,
    ) -> None:
        """`given` is what every author had, and `house` and `plain` are others' answers."""
        self._entries, self._house = entries, list(house)
        self._code = CodeComparison([x.source for x in entries], [x.source for x in given])
        ours, theirs, handed_out = (
            as_rows(answers, plain.shape[1])
            for answers in (
                [each.answers for each in entries],
                list(house.values()),
                [each.answers for each in given],
            )
        )
        ordinary = np.vstack([plain, handed_out])
        # Two bots that play like one house bot are listed for that, and not as a pair.
        self._play = PlayComparison(ours[:, OWN_LUCK], np.vstack([ordinary, theirs])[:, OWN_LUCK])
        self._with_house = PlayComparison(
            np.vstack([ours, theirs])[:, SAME_LUCK], ordinary[:, SAME_LUCK]
        )
        self.cut_short = False
        """Whether `pairs` left some out."""

    def all_given(self) -> list[str]:
        return [x.name for at, x in enumerate(self._entries) if self._code.is_all_given(at)]

    def identical(self) -> list[records.IdenticalUploads]:
        groups: dict[str, list[int]] = defaultdict(list)
        for at, entry in enumerate(self._entries):
            if entry.digest and not self._code.is_all_given(at):
                groups[entry.digest].append(at)
        found = [
            records.IdenticalUploads(
                versions=tuple(self._entries[at].name for at in group),
                own_tokens=self._code.added_tokens(group[0]),
            )
            for group in groups.values()
            if len({self._entries[at].owner for at in group}) > 1
        ]
        return sorted(found, key=lambda each: -each.own_tokens)

    def pairs(self) -> list[records.SimilarPair]:
        """Those that are alike in both come first, then those alike in code."""
        in_code = self._notable(self._code.candidates(), self._is_alike_in_code)
        in_play = self._notable(self._play.candidates(), self._is_alike_in_play)
        partners: dict[int, set[str]] = defaultdict(set)
        for first, second in in_play:
            partners[first].add(self._entries[second].owner)
            partners[second].add(self._entries[first].owner)
        found = [self._describe(pair, partners) for pair in dict.fromkeys([*in_code, *in_play])]
        return sorted(found, key=lambda x: (not x.alike_in_code, not x.alike_in_play))

    def like_house_bots(self) -> list[records.HouseLikeness]:
        count, found = len(self._entries), []
        for at, entry in enumerate(self._entries):
            rows = range(count, count + len(self._house))
            agreements = {row: self._with_house.agreement(at, row) for row in rows}
            notable = [row for row, each in agreements.items() if each.is_like_a_house_bot]
            if notable:
                row = max(notable, key=lambda each: agreements[each].share)
                shares = np.delete(self._with_house.shares[:count, row], at)
                found.append(
                    records.HouseLikeness(
                        version=entry.name,
                        house_bot=self._house[row - count],
                        usual_agreement=_median(shares),
                        **vars(agreements[row]),
                    )
                )
        return sorted(found, key=lambda each: -each.same / each.positions)

    def usual_agreement(self) -> float | None:
        """The median over the pairs of different owners."""
        owners = np.array([each.owner for each in self._entries])
        return _median(self._play.shares[owners[:, None] != owners])

    def _is_alike_in_code(self, first: int, second: int) -> bool:
        return self._code.overlap(first, second).is_notable

    def _is_alike_in_play(self, first: int, second: int) -> bool:
        return self._play.agreement(first, second).is_notable

    def _notable(self, candidates: Iterator[Pair], test: Callable[[int, int], bool]) -> list[Pair]:
        def counts(pair: Pair) -> bool:
            first, second = (self._entries[at] for at in pair)
            return first.owner != second.owner and first.digest != second.digest

        wanted = filter(counts, candidates)
        notable = (pair for pair in islice(wanted, _MOST_CANDIDATES) if test(*pair))
        found = list(islice(notable, MOST_PAIRS))
        self.cut_short |= next(wanted, None) is not None
        return found

    def _describe(self, pair: Pair, partners: Mapping[int, set[str]]) -> records.SimilarPair:
        first, second = (self._entries[at] for at in pair)
        overlap, agreement = self._code.overlap(*pair), self._play.agreement(*pair)
        first_lines, second_lines = self._code.places(*pair)
        others = partners[pair[0]] | partners[pair[1]]
        return records.SimilarPair(
            first=first.name,
            second=second.name,
            alike_in_code=overlap.is_notable,
            alike_in_play=agreement.is_notable,
            shared_tokens=overlap.tokens,
            code_share=overlap.share,
            first_lines=first_lines,
            second_lines=second_lines,
            others_alike=len(others - {first.owner, second.owner}),
            **vars(agreement),
        )


def _median(shares: np.ndarray) -> float | None:
    known = shares[~np.isnan(shares)]
    return round(float(np.median(known)), 4) if len(known) else None
