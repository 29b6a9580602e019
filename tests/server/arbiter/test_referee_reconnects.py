"""The SDK's player against the referee, over any sequence of breaks and returns."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.referee import Hall, as_seen, numbers, watching
from unoarena._core.stream.driver import BotDriver
from unoarena_server.arbiter.batches import take_batch

GAMES = 12

_steps = st.lists(
    st.tuples(
        st.sampled_from(["play", "lose a batch", "lose answers", "break", "notice", "return"]),
        st.integers(0, 1),
    ),
    max_size=25,
)


class _Process:
    """One run of a bot, which opens streams in turn."""

    def __init__(self, hall, bot, number):
        self.hall, self.player, self.number = hall, BotDriver(bot), number
        self.dead = []
        """Streams that it has given up, and that the referee may still take for alive."""
        self.peer = None
        self.come_back()

    def come_back(self):
        self.break_off()
        self.peer = self.hall.join(1, player=self.player, process=self.number, max_games=8)

    def break_off(self):
        if self.peer:
            self.peer.reads = False
            self.dead.append(self.peer)
        self.peer = None

    def do(self, step):
        if step == "play":
            self.hall.exchange(3)
        elif step == "return":
            self.come_back()
        elif step == "notice":
            self.notice()
        elif self.peer:
            if step == "lose a batch":
                take_batch(self.peer.stream, self.hall.now)
            elif step == "lose answers":
                self.peer.delay = None
                self.peer.step()
            self.break_off()

    def notice(self):
        for peer in self.dead:
            peer.drop()


def _play(steps, ids, *, notice):
    hall, (watcher, seen) = Hall(), watching()
    processes = [_Process(hall, watcher, number) for number in ids]
    hall.join(2)
    outcome = hall.start([1, 2], GAMES)
    for step, which in steps:
        processes[which % len(ids)].do(step)
    for process in processes:
        process.come_back()
        if notice:
            process.notice()
    hall.finish(outcome)
    assert (numbers(outcome), outcome.missing) == ([*range(1, GAMES + 1)], [])
    assert outcome.strikes == []
    assert not any(log.stand_ins for log in outcome.logs)
    return outcome, seen, processes


TWICE = [("play", 0), ("return", 0), ("play", 0), ("return", 0), ("notice", 0)]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(_steps)
@example(TWICE)
def test_a_bot_loses_nothing_and_observes_each_event_once(steps):
    outcome, seen, (process,) = _play(steps, [7], notice=False)
    assert sorted([str(event) for event in events] for events in seen) == as_seen(outcome, "bot1")
    assert process.player.open_games() == []


@settings(derandomize=True, max_examples=80, deadline=None)
@given(_steps, st.sampled_from([[0], [7, 8], [0, 0], [0, 8]]))
@example(TWICE, [0])
def test_nor_does_one_that_runs_twice_or_gives_no_process_id(steps, ids):
    _play(steps, ids, notice=True)


def test_a_second_process_is_not_cut_off_by_the_first_ones_return():
    hall = Hall()
    first, _ = hall.join(1, process=7), hall.join(2)
    outcome = hall.start([1, 2], GAMES)
    hall.exchange(3)
    first.drop()
    second = hall.join(1, process=8)
    hall.exchange(3)
    hall.join(1, player=first.player, process=7)
    assert hall.finish(outcome).strikes == []
    assert not second.stream.closed
