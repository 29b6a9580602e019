import pytest

from unoarena._core.text import to_utf8
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.roster import MAX_ROSTER_BYTES, MAX_ROWS, RosterRow, read_roster

CLEAN = "name,group,id\nZoë Müller,Class A,00123\nada,,7\n"


def people(data):
    return [(row.name, row.account, row.group, row.details) for row in read_roster(data)]


def test_a_row_keeps_its_line_its_name_and_its_other_columns():
    assert read_roster(CLEAN.encode()) == [
        RosterRow(2, "Zoë Müller", "zoë-müller", "class a", {"id": "00123"}),
        RosterRow(3, "ada", "ada", None, {"id": "7"}),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").rstrip(),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("00123", '="00123"'),
        CLEAN.replace("\nada", "\nname,group,id\nada"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Class list, "spring"; week 1\n\n' + CLEAN,
        "Name,CS 101\n" + CLEAN,
        'id,"GROUP", Name \n"00123","Class A","Zoë Müller"\n7,,ada\n',
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text, encoding):
    assert people(text.encode(encoding)) == people(CLEAN.encode())


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łucja Żółć", "cp1250"), ("Paweł Gała", "cp1250"), ("Иван Петров", "cp1251"),
     ("Γιώργος Παππάς", "cp1253"), ("山田 太郎", "shift_jis"), ("王伟", "gbk")],
)  # fmt: skip
def test_another_code_page_is_refused_until_it_is_named(name, encoding):
    data = f"name;group\r\nAda King;A\r\n{name};A\r\n".encode(encoding)
    with pytest.raises(InvalidInputError, match="--encoding"):
        read_roster(data)
    assert [row.name for row in read_roster(to_utf8(data, encoding))] == ["Ada King", name]


@pytest.mark.parametrize("good", ["Zoë Müller,A,", "Ömer,A,", "Zoe,A,Straße 1"])
def test_utf_8_with_one_stray_byte_is_refused(good):
    with pytest.raises(InvalidInputError, match="mixes encodings: line 2 is UTF-8"):
        read_roster(f"name,group,street\n{good}\n".encode() + b"Ren\xe9 Roy,A,\n")


def test_western_names_are_not_taken_for_garbled_ones():
    names = ["Mª José Núñez", "Seán Ó Dúbhláin", "François L’Écuyer", "Þóra Æ. Größer", "Ana (2°)"]
    data = "\n".join(["name,note", *(f"{name},5 € ½" for name in names)]).encode("cp1252")
    assert [row.name for row in read_roster(data)] == names


def test_a_single_column_may_hold_commas():
    rows = read_roster('Name\nMu\u0308ller, Zoë\n"Li, Bo"\n'.encode())
    assert [row.name for row in rows] == ["Müller, Zoë", "Li, Bo"]


def test_first_and_last_names_are_joined_and_kept():
    assert people(b"First name,Last name\nAda,King\n") == [
        ("Ada King", "ada-king", None, {"First name": "Ada", "Last name": "King"})
    ]


def test_every_bad_row_is_reported_with_its_line():
    text = (
        'name,group,note\nAda King,a,"two\nlines"\n,a\nada-king,a\nbo,a/b\nLi, Bo,a,x\n???,a\n'
        f'e\x00ve,a\nmo,a,{"x" * 1001}\ncy,a,"open\ndi,a\n'
    )
    with pytest.raises(InvalidInputError, match="has 8 mistakes") as caught:
        read_roster(text.encode())
    causes = ["missing", "line 2's", "'/'", "4 cells", "letter", "damaged", "1,000", "quote"]
    reports = str(caught.value).splitlines()[1:]
    for line, (cause, report) in enumerate(zip(causes, reports, strict=True), 4):
        assert report.startswith(f"  Line {line}: ")
        assert cause in report


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the file is empty"),
        (b"login,group\nada,a\n", "no column headed \"name\".*'login,group'"),
        (b"name,group\n,\n", "lists nobody"),
        (b"name,id,ID\nada,1,2\n", "Two columns are headed 'ID'"),
        (b"PK\x03\x04...", "workbook"),
        (bytes(range(256)), "not UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_a_file_that_is_no_roster_is_explained(data, message):
    with pytest.raises(InvalidInputError, match=message):
        read_roster(data)


def test_a_roster_past_a_limit_is_refused():
    full = "name\n" + "".join(f"s{at}\n" for at in range(MAX_ROWS))
    assert len(read_roster(full.encode())) == MAX_ROWS
    wide = "name" + "".join(f",c{at}" for at in range(200))
    for text in (full + "ada", "x" * (MAX_ROSTER_BYTES + 1), wide):
        with pytest.raises(LimitError):
            read_roster(text.encode())
