from random import Random

import pytest

from unoarena._core.text import decode, read_source, to_utf8
from unoarena.errors import InvalidInputError

WESTERN = ["Zoë Müller", "NÚÑEZ IBÁÑEZ", "François L’Écuyer", "Þór Ægisson", "Väinö Määttä", "ada"]
OTHERS = ["Иван Петров", "Łucja Żółć", "李明", "محمد علي", "Nguyễn Thị Hương", "김민준", "สมชาย"]
SHAPES = ["name\n{}", "name;group\n{};A\n", "name = “{}”\ngames = 2\n", "# {} – €\nimport os\n"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_even_a_short_file_is_read_rightly(encoding):
    names, rng = WESTERN if encoding == "cp1252" else WESTERN + OTHERS, Random(0)
    mixed = ["\n".join(rng.sample(names, 3)) for _ in range(20)]
    for text in (shape.format(each) for shape in SHAPES for each in names + mixed):
        legacy = encoding == "cp1252" and not text.isascii()
        assert decode(text.replace("\n", "\r\n").encode(encoding)) == (text, legacy)


def test_an_empty_file_is_empty_text():
    assert decode(b"").text == ""


def test_python_source_may_declare_its_encoding(tmp_path):
    source = "# coding: cp1251\nname = 'Иван'\n"
    (tmp_path / "bot.py").write_bytes(source.encode("cp1251"))
    assert read_source(tmp_path / "bot.py") == source


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("utf-8", "Line 3 is not utf-8"),
        ("klingon", "Unknown encoding"),
        ("zip", "Unknown encoding"),
    ],
)
def test_a_named_encoding_that_does_not_fit_is_refused(encoding, message):
    with pytest.raises(InvalidInputError, match=message):
        to_utf8(b"name\nada\nRen\xe9\n", encoding)
