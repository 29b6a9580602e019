"""`unoarena similarity`, from real uploads to its words."""

import pytest

from tests.support.programs import write_starter
from tests.support.sandboxes import needs_sandbox

ODD = "return view.playable[len(view.hand) % len(view.playable)]"
ODD_IN_C = "return view->hand.count % view->playable.count;"


@pytest.mark.slow
@needs_sandbox
def test_a_translated_copy_and_a_house_bots_subclass_are_listed(arena, tmp_path):
    def submit(path):
        author = arena.author()
        arena.run("submit", path, "--name", "mine", token=author.token)
        return f"{author.account.name}/mine"

    original = arena.write_bot(f"def play(self, view):\n    {ODD}")
    program = write_starter(tmp_path / "c", "c") / "bot.c"
    program.write_text(program.read_text().replace("return best;", ODD_IN_C, 1))
    heir = tmp_path / "heir.py"
    heir.write_text("from unoarena.bots import Tactician\nclass Mine(Tactician): pass\n")
    bots = [submit(each) for each in (original, program.parent, heir)]
    command = "similarity", "--tournament", arena.play(bots, games=2).name
    words = arena.run(*command).stdout
    first, second = sorted(bots[:2])
    assert f"{first}@1 and {second}@1 are alike in play\n" in words
    assert f"{bots[2]}@1 plays like tactician\n" in words
    assert "This is evidence, and decides nothing." in words
    discounted = arena.json(*command, "--handout", original)
    assert (discounted["pairs"], len(discounted["like_house_bots"])) == ([], 1)
