from tests.support.waiting import wait_for
from unoarena_workers.slots import Slots


def test_a_bundle_that_has_played_a_while_makes_way_for_a_task_that_waits():
    taken = ["old", "new", "waiting"]
    slots = Slots(2, taken)
    assert not slots.may_take
    with slots.play("old"):
        wait_for(lambda: slots.must_make_way("old"))
        wait_for(lambda: slots.must_make_way("old"))
        with slots.play("new"):
            assert not slots.must_make_way("new")
        taken.pop()
        assert slots.may_take
        assert not slots.must_make_way("old")
