from tests.support.waiting import wait_for
from unoarena_workers.slots import Slots


def test_the_oldest_bundle_makes_way_and_only_for_a_task_that_waits():
    taken = ["old", "new"]
    slots = Slots(2, taken)
    with slots.play("old"), slots.play("new"):
        assert slots.may_take
        taken.append("waiting")
        assert not slots.may_take
        wait_for(lambda: slots.must_make_way("new") or slots.must_make_way("old"))
        assert not slots.must_make_way("new")
        wait_for(lambda: slots.must_make_way("old"))
    taken.clear()
    with slots.play("alone"):
        assert not slots.must_make_way("alone")
