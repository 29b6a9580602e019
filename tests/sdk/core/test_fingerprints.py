"""What a copier can change without changing a fingerprint, and what a hand-out may be."""

import re

import pytest

from unoarena._core import starters
from unoarena._core.programs.languages import LANGUAGES, PYTHON
from unoarena._core.similarity import fingerprints
from unoarena._core.similarity.fingerprints import read_code
from unoarena._core.similarity.handouts import check_handouts, pack_handout
from unoarena._core.uploads import archive
from unoarena.errors import InvalidInputError, LimitError

LINE = "total = max(card.points for card in view.hand) + 1\n"


def hashes(name, source):
    (file,) = read_code({name: source})["files"]
    return file["hashes"]


@pytest.mark.parametrize("language", [PYTHON, *LANGUAGES])
def test_names_numbers_comments_and_layout_do_not_count(language):
    name, source = next(iter(starters.files(language, "Mine").items()))
    copy = re.sub(r"\b(held|keenness|best|card|view)\b", r"my_\1", source).replace(" 0", " 7")
    comment = "# café" if language == PYTHON else "// café"
    copy = copy.replace("\n\n", f"\n\n{comment}\n\n").replace("    ", "\t").replace("\n", "\r\n")
    original = hashes(name, source.encode())
    assert len(original) > 40
    assert hashes(name, copy.encode("cp1252")) == original


def test_the_views_fields_count_but_not_the_bots_own():
    def both(old, new):
        return [hashes("bot.py", LINE.replace("view.hand", x).encode()) for x in (old, new)]

    assert len({*map(tuple, both("view.hand", "view.unseen"))}) == 2
    assert len({*map(tuple, both("self.hand", "self.cards"))}) == 1


def test_a_library_past_the_limits_is_left_out_and_the_bot_is_not(monkeypatch):
    monkeypatch.setattr(fingerprints, "MAX_TOKENS", 100)
    files = {"a.py": LINE * 9, "b.py": "#" * (1 << 20), "bot.py": f"\n\n{LINE}", "notes.txt": LINE}
    code = read_code({name: text.encode() for name, text in files.items()})
    assert [(file["name"], file["lines"][0]) for file in code["files"]] == [("bot.py", 3)]
    assert code["left_out"] == 2


def test_a_handout_keeps_only_its_code(tmp_path):
    for name in ("helper.h", "bot.toml", "slides.pdf"):
        (tmp_path / name).write_text("")
    assert list(archive.read(pack_handout(tmp_path))) == ["bot.toml", "helper.h"]
    assert list(archive.read(pack_handout(tmp_path / "helper.h"))) == ["helper.h"]
    for name, words in (("slides.pdf", "has no source code"), ("gone.py", "Cannot read")):
        with pytest.raises(InvalidInputError, match=words):
            pack_handout(tmp_path / name)


def test_handouts_are_limited_together():
    half = archive.zipped({"a.py": b"#" * 600_000})
    check_handouts([half])
    with pytest.raises(LimitError, match="over the limit of 1 MiB"):
        check_handouts([half, half])
