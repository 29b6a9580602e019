"""The referee against a bot that sends anything, in any order."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.referee import Hall
from unoarena import errors

_ids = st.lists(st.integers(0, 60) | st.just(2**64 - 1), max_size=30)
_failures = st.lists(
    st.fixed_dictionaries({"decision_id": st.integers(0, 60), "detail": st.text(max_size=9)}),
    max_size=4,
)
_moves = st.one_of(
    st.tuples(st.just("answer"), _ids, st.integers(0, 3) | st.just(2**32 - 1)),
    st.tuples(st.just("send"), _ids, _failures),
    st.tuples(st.sampled_from(["hello", "drop", "read", "join", "rejoin"])),
    st.tuples(st.just("wait"), st.sampled_from([0.02, 1.1, 2.5, 12])),
)


def _owed(peer):
    """The decisions that it has yet to answer, with how many actions each offers."""
    asked = {number for number, seat in peer.stream.pending.items() if seat.asked == number}
    return {each.id: len(each.legal_actions) for each in peer.seen("decisions") if each.id in asked}


def _ending(stream):
    """Its error's class, or how it stands if it has none."""
    return type(stream.error) if stream.error else "closed" if stream.closed else "open"


class _Rogue:
    """Makes each move on its newest stream, and checks what the referee does about it."""

    def __init__(self, hall):
        self.hall, self.first = hall, hall.join(3)
        self.peer = self.first
        self.peer.delay = None

    def answer(self, ids, choice):
        owed = _owed(self.peer)
        illegal = {number: "illegal" for number in ids if choice >= owed.get(number, 2**32)}
        self._send("open", illegal, ids, decision_ids=ids, choices=[choice] * len(ids))

    def send(self, ids, failures):
        failed = {failure["decision_id"] for failure in failures}
        if ids:
            self._send(errors.InvalidInputError, {}, decision_ids=ids, failures=failures)
        else:
            struck = dict.fromkeys(failed & _owed(self.peer).keys(), "error")
            self._send("open", struck, failed, failures=failures)

    def hello(self):
        self._send(errors.InvalidInputError, {}, hello={"bot": "again"})

    def drop(self):
        self._expect(self.peer.drop, "closed", {})

    def read(self):
        self._expect(lambda: None, "open", {})

    def join(self, player=None):
        old = self.peer.stream
        if len(old.presence.streams) >= 8:
            return
        before, silent = _ending(old), old.silent
        claims_its_games = bool(player and player.open_games())
        was_first = self.peer is self.first
        self.peer = self.hall.join(3, player=player)
        self.peer.delay = None
        self.hall.exchange()
        assert _ending(self.peer.stream) == "open"
        if before != "open" or not (silent or claims_its_games):
            assert _ending(old) == before
        elif silent or was_first:
            assert _ending(old) is errors.UnavailableError
        else:
            # A game that has moved once says nothing about the stream that it is on now.
            assert _ending(old) in ("open", errors.UnavailableError)

    def rejoin(self):
        self.join(self.peer.player)

    def wait(self, seconds):
        stream, owed = self.peer.stream, _owed(self.peer)
        before = _ending(stream)
        struck = self._strikes_from(lambda: self.hall.wait(seconds))
        assert set(struck.values()) <= {"late"}
        if before != "open" or not stream.silent:
            assert _ending(stream) == before
        else:
            assert _ending(stream) in ("open", errors.UnavailableError)
        if before == "open" and owed and seconds > 1:
            assert min(owed) in struck or stream.silent

    def _send(self, ending, strikes, answered=(), **fields):
        self._expect(lambda: self.peer.send(**fields), ending, strikes, answered)

    def _expect(self, move, ending, strikes, answered=()):
        before, owed = _ending(self.peer.stream), _owed(self.peer).keys()
        outcome = self._strikes_from(move), _ending(self.peer.stream)
        assert outcome == ((strikes, ending) if before == "open" else ({}, before))
        if not self.peer.stream.closed:
            assert owed & _owed(self.peer).keys() == owed - set(answered)

    def _strikes_from(self, move):
        told = len(self.peer.seen("strikes"))
        move()
        self.hall.exchange()
        notices = self.peer.seen("strikes")[told:]
        reasons = {notice.decision_id: notice.reason for notice in notices}
        assert len(reasons) == len(notices)
        return reasons


_ALL = list(range(20))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(_moves, max_size=25))
@example([("read",), ("answer", [1, 1], 0), ("answer", _ALL, 2**32 - 1), ("hello",), ("drop",)])
@example([("read",), ("send", [], [{"decision_id": n} for n in (1, 1, 60)]), ("send", [2], [])])
@example([("read",), ("wait", 1.1), ("wait", 2.5), ("join",), ("join",), ("drop",), ("hello",)])
@example([("read",), ("rejoin",), ("answer", _ALL, 0)])
def test_each_rogue_message_gets_its_due_and_none_harms_another_game(moves):
    hall = Hall()
    hall.join(1).delay = 0.001
    hall.join(2)
    rogue = _Rogue(hall)
    theirs, its_own = hall.start([1, 2], 12), hall.start([1, 3], 12)
    for move, *details in moves:
        getattr(rogue, move)(*details)
    assert (len(hall.finish(theirs).logs), theirs.strikes) == (12, [])
    assert {strike.position for strike in hall.finish(its_own).strikes} <= {1}
    assert its_own.missing in ([], [1])
    assert hall.referee.games.by_handle == {}
