"""Whose results are whose, and the mark that follows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from unoarena._core.marks.scales import Scale, Verdict, version_of
from unoarena._core.states import LadderState
from unoarena._core.terminal.results import LADDER_STATES
from unoarena.records import Entry, Standing


def owner_of(entry: Standing) -> str:
    """Empty for a house bot."""
    return entry.bot.rpartition("/")[0]


def credited(
    standings: Iterable[Standing], people: Iterable[Entry]
) -> list[tuple[Entry, list[Standing]]]:
    """Each person with their team's rows of the standings, or else their own, best first."""
    owned: dict[str, list[Standing]] = defaultdict(list)
    for entry in filter(owner_of, standings):
        owned[owner_of(entry)].append(entry)
    return [(each, owned.get(each.team) or owned.get(each.author, [])) for each in people]


def best_mark(
    person: Entry, entries: Sequence[Standing], scale: Scale, no_entry: float | None
) -> tuple[Standing | None, Verdict]:
    """With the entry that earned it."""
    if not entries:
        note = person.note if person.reason else f"{person.note} It has not played yet."
        return None, Verdict(no_entry, person.reason or "no-games", note)
    if judged := [(e, scale.judge(e)) for e in entries if e.games and not e.disqualified]:
        entry, verdict = max(judged, key=lambda pair: pair[1].mark or 0)
        if entry.ladder_state not in ("", LadderState.SETTLED):
            verdict = Verdict(verdict.mark, "unsettled", f"{verdict.note} It has not settled.")
        return entry, verdict
    entry = entries[0]
    if entry.disqualified:
        return entry, Verdict(no_entry, "disqualified", f"{version_of(entry)} was disqualified.")
    if why := LADDER_STATES.get(entry.ladder_state):
        return entry, Verdict(None, "unsettled", f"{version_of(entry)} has no games, and is {why}.")
    return entry, Verdict(no_entry, "no-games", f"{version_of(entry)} has played no games.")
