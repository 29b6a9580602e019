import csv
import io

import pytest

from unoarena._core.spreadsheet import write_csv
from unoarena.errors import InvalidInputError


def written(header, *rows):
    file = io.StringIO()
    write_csv(file, header, rows)
    return file.getvalue()


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "text",
    ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1', "a\n=1", "＝1"],
)
def test_no_cell_starts_a_formula_however_the_file_is_split(text, delimiter):
    table = written([text, "b"], ["a", text]).removeprefix("\ufeff")
    for row in csv.reader(io.StringIO(table, newline=""), delimiter=delimiter):
        assert not any(cell.strip().startswith(tuple("=+-@＝")) for cell in row)


def test_numbers_and_plain_text_are_unchanged():
    row = [-3, -0.5, "-7", "007", None, "ada/sly@3", 'a, "b"']
    assert written(["h"], row) == 'h\r\n-3,-0.5,-7,007,,ada/sly@3,"a, ""b"""\r\n'


def test_accents_are_marked_as_utf_8_in_every_kind_of_file(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    with paths[0].open("wb") as binary, paths[1].open("w", encoding="cp1252") as text:
        for file in (binary, text, paths[2]):
            write_csv(file, ["name"], [["Zoë 李"]])
    assert {path.read_bytes() for path in paths} == {"name\r\nZoë 李\r\n".encode("utf-8-sig")}


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"Cannot write .*marks\.csv"):
        write_csv(tmp_path / "missing" / "marks.csv", ["name"], [])
