import io
import zipfile

import pytest

from unoarena._core.text import to_utf8
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.rosters.columns import Choices
from unoarena_server.accounts.rosters.limits import MAX_ROSTER_BYTES, MAX_ROWS
from unoarena_server.accounts.rosters.reading import read_roster

CLEAN = "name,group,id\nZoë Müller,Class A,00123\nada,,7\n"


def rows_of(data, **choices):
    return read_roster(data, Choices(**choices)).rows


def people(data, **choices):
    return [(row.name, row.account, row.groups, row.details) for row in rows_of(data, **choices)]


def test_a_row_keeps_its_line_its_name_and_its_other_columns():
    assert [row.line for row in rows_of(CLEAN.encode())] == [2, 3]
    assert people(CLEAN.encode()) == [
        ("Zoë Müller", "zoë-müller", ("class a",), {"id": "00123"}),
        ("ada", "ada", (), {"id": "7"}),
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
    assert [row.name for row in rows_of(to_utf8(data, encoding))] == ["Ada King", name]


@pytest.mark.parametrize("good", ["Zoë Müller,A,", "Ömer,A,", "Zoe,A,Straße 1"])
def test_utf_8_with_one_stray_byte_is_refused(good):
    with pytest.raises(InvalidInputError, match="mixes encodings: line 2 is UTF-8"):
        read_roster(f"name,group,street\n{good}\n".encode() + b"Ren\xe9 Roy,A,\n")


def test_western_names_are_not_taken_for_garbled_ones():
    names = ["Mª José Núñez", "Seán Ó Dúbhláin", "François L’Écuyer", "Þóra Æ. Größer", "Ana (2°)"]
    data = "\n".join(["name,note", *(f"{name},5 € ½" for name in names)]).encode("cp1252")
    assert [row.name for row in rows_of(data)] == names


def test_a_single_column_may_hold_commas():
    rows = rows_of('Name\nMu\u0308ller, Zoë\n"Li, Bo"\n'.encode())
    assert [row.name for row in rows] == ["Müller, Zoë", "Li, Bo"]


def test_first_and_last_names_are_joined_and_kept():
    assert people(b"First name,Last name\nAda,King\n") == [
        ("Ada King", "ada-king", (), {"First name": "Ada", "Last name": "King"})
    ]


def test_every_bad_row_is_reported_with_its_line():
    text = (
        'name,group,note\nAda King,a,"two\nlines"\n,a\nada-king,a\nbo,a,unoarena login uno1_x\n'
        f'Li, Bo,a,x\n???,a\ne\x00ve,a\nmo,a,{"x" * 1001}\ncy,a,"open\ndi,a\n'
    )
    with pytest.raises(InvalidInputError, match="has 8 mistakes") as caught:
        read_roster(text.encode())
    causes = ["missing", "line 2's", "secret", "4 cells", "letter", "damaged", "1,000", "quote"]
    reports = str(caught.value).splitlines()[1:]
    for line, (cause, report) in enumerate(zip(causes, reports, strict=True), 4):
        assert report.startswith(f"  Line {line}: ")
        assert cause in report


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the file is empty"),
        (b"login,group\nada,a\n", "columns are 'login', 'group'.*--name-column"),
        (b"name,group\n,\n", "lists nobody"),
        (b"name,id,ID\nada,1,2\n", "Two columns are headed 'ID'"),
        (b"name,role\nada,TA\n", "nobody.*not students"),
        (b"name,id,room\nbo,1,x\nbo,2,y\n", "tell them apart.*--id-column.*'room'"),
        (b"name,sid,team\nbo,51,red\nbo,51,blue\n", "one team"),
        (b"PK\x03\x04...", "no workbook"),
        (bytes(range(256)), "not UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_a_file_that_is_no_roster_is_explained(data, message):
    with pytest.raises(InvalidInputError, match=message):
        read_roster(data)


def test_a_roster_past_a_limit_is_refused():
    full = "name\n" + "".join(f"s{at}\n" for at in range(MAX_ROWS))
    assert len(rows_of(full.encode())) == MAX_ROWS
    wide = "name" + "".join(f",c{at}" for at in range(200))
    for text in (full + "ada", "x" * (MAX_ROSTER_BYTES + 1), wide):
        with pytest.raises(LimitError):
            read_roster(text.encode())


def test_named_columns_replace_those_that_would_be_found():
    data = b"Title\nPrenom;Nom;Badge;email;TD;TP;group;Binome\nAda;King;77;a@x.org;1;2;x;Red\n"
    choices = {"name": ["prenom", "NOM"], "id": "badge", "groups": ["TD", "TP"], "team": "binome"}
    (row,) = rows_of(data, **choices)
    assert (row.name, row.groups, row.team) == ("Ada King", ("1", "2"), "Red")
    assert [each.value for each in row.ids] == ["77"]
    with pytest.raises(InvalidInputError, match=r"'Pair', which --team-column.*'Prenom', 'Nom'"):
        rows_of(data, **choices | {"team": "Pair"})


def test_a_person_with_a_row_for_each_section_is_in_both():
    rows = rows_of(b"name,sid,section\nBo Li,51,A\nAda,52,A\nBo Li,51,B\n")
    assert [row.groups for row in rows] == [("a", "b"), ("a",)]


def test_what_is_shared_or_stands_for_nothing_is_no_id():
    data = b"name,sid,email\nAda,n/a,home@x.org\nBo,1.23457E+11,Home@x.org\nCy,0,none\n"
    assert [row.ids for row in rows_of(data)] == [(), (), ()]
    with pytest.raises(InvalidInputError, match="'Bo' shares the id"):
        rows_of(data, id="email")


def test_any_section_makes_a_valid_group_and_long_ones_stay_apart():
    long = "Introduction to Programming " * 2 + "{} and Algorithms for Engineers"
    data = f"name,section\na,(CS/101) Fall: 2\nb,{long.format(1)}\nc,{long.format(2)}\nd,--\n"
    first, second, third, none = (row.groups for row in rows_of(data.encode()))
    assert (first, none) == (("cs 101 fall 2",), ())
    assert second != third


def workbook(*sheets, padding=0):
    """Each sheet is its cells by reference, such as {"A1": "name"}."""

    def cell(at, value):
        if isinstance(value, str):
            return f'<c r="{at}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{at}"><v>{value}</v></c>'

    numbers = range(len(sheets))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationship Id="r{}" Type="' + kind + '/{}" Target="{}"/>'
    names = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
    links = "".join(link.format(n, "worksheet", f"worksheets/{n}.xml") for n in numbers)
    top = link.format(0, "officeDocument", "xl/workbook.xml")
    parts = {
        "_rels/.rels": f"<Relationships>{top}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "padding": bytes(padding),
    }
    for n, cells in enumerate(sheets):
        row = "".join(cell(*each) for each in cells.items())
        parts[f"xl/worksheets/{n}.xml"] = (
            f"<worksheet><sheetData><row>{row}</row></sheetData></worksheet>"
        )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


SHEET = {"A1": "Spring", "A3": "name", "B3": "sid", "A4": " Zoë ", "B4": 20260001}


def test_a_workbook_is_read_from_the_sheet_that_has_the_roster():
    (row,) = rows_of(workbook({"A1": "Notes"}, SHEET))
    assert (row.line, row.name, row.details) == (4, "Zoë", {"sid": "20260001"})
    with pytest.raises(InvalidInputError, match="sheets 'S0', 'S1'"):
        read_roster(workbook(SHEET, SHEET))


@pytest.mark.parametrize(("cells", "padding"), [({"XFD1048576": "x"}, 0), ({}, 65 << 20)])
def test_a_small_workbook_cannot_take_the_arenas_memory(cells, padding):
    with pytest.raises(LimitError, match="too large to read"):
        read_roster(workbook(SHEET | cells, padding=padding))
