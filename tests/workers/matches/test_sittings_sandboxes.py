from unoarena._core.address import Address
from unoarena_workers.matches.hosting import SandboxKey


def test_people_get_just_over_half_of_a_workers_sandboxes(desk):
    hosting = desk.worker.hosting
    hosting.works = True
    keys = [SandboxKey(version, Address("a:1")) for version in range(hosting._pool.size // 2 + 2)]
    assert len(keys) > 9
    assert hosting.with_room({1: keys[1:]}, sitting=True) == [1]
    assert hosting.with_room({1: keys}, sitting=True) == []
    assert hosting.with_room({1: keys}) == [1]
