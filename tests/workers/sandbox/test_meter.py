"""From the kernel's counters to the time that a sandbox ran and slept."""

import pytest

from unoarena_workers.sandbox.meter import Meter, ProcessorTime, Usage
from unoarena_workers.sandbox.procfs import Process, Thread


def thread(ran=0.0, waited=0.0, runnable=False, niceness=3):
    return Thread(ran, waited, runnable, niceness)


@pytest.fixture
def meter():
    return Meter(niceness=3)


def test_what_is_neither_running_nor_waiting_is_sleep(meter):
    meter.add(10, 3, {1: thread(2, 1), 2: thread(1, 2)}, {9: thread(1, 0.5)})
    assert meter.usage == Usage(elapsed=10, ran=3, beside=1, slept=3.5)


def test_a_wait_that_the_kernel_has_not_added_yet_is_not_sleep(meter):
    for second in range(1, 6):
        meter.add(second, 0, {1: thread(runnable=True)}, {})
        assert meter.usage.slept == 0
    meter.add(6, 0.25, {1: thread(0.25, 5.25)}, {})
    assert meter.usage.slept == 0.5


def test_a_thread_that_wakes_often_only_puts_off_the_count_of_sleep(meter):
    for second in range(1, 6):
        meter.add(second, second / 1000, {1: thread(second / 1000, runnable=True)}, {})
    assert meter.usage.slept == pytest.approx(4, abs=0.01)


def test_a_crowds_waits_excuse_no_running_and_no_later_sleep(meter):
    crowd = {tid: thread(0.25, 0.75) for tid in range(8)}
    meter.add(1, 2, crowd, {})
    meter.add(2, 2, crowd, {})
    assert meter.usage == Usage(elapsed=2, ran=2, beside=1.75, slept=1)


def test_threads_that_have_ended_are_taken_to_have_waited_like_the_rest(meter):
    meter.add(10, 1, {1: thread(0.25, 2)}, {})
    assert (meter.usage.ran, meter.usage.slept) == (1, 1)


def test_a_thread_of_lowered_priority_is_not_excused(meter):
    meter.add(10, 1, {1: thread(1, 8, runnable=True, niceness=20)}, {})
    assert meter.usage.slept == 9


def test_a_slow_reading_is_not_sleep(meter):
    meter.add(1, 0, {1: thread(waited=2)}, {}, reading=1)
    meter.add(3, 0, {1: thread(waited=3)}, {})
    assert meter.usage.slept == 0


def test_a_childs_time_counts_once_whether_or_not_it_was_seen():
    time = ProcessorTime()
    time.add({1: Process(1, 1, 0), 2: Process(1, 2, 0)})
    time.add({1: Process(1, 1, 3)})
    assert time.seconds == 4
    time.add({1: Process(1, 1, 8)})
    assert time.seconds == 9
