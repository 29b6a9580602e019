import io
import os
import random
import stat
import struct
import warnings
import zipfile

import pytest

from unoarena._core.uploads.archive import as_stored, inspect, pack, source_digest, unpack
from unoarena._core.uploads.names import MAX_FILES, for_windows
from unoarena.errors import InvalidInputError, LimitError

SOURCE = {"bot.py": b"print('hi')\r\n", "data/café.bin": bytes(range(256))}
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(entries, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", compression) as out:
        for name, content in entries:
            out.writestr(name, content)
    return buffer.getvalue()


def test_a_folder_comes_back_as_it_went_in(tmp_path):
    data = pack(write(tmp_path / "in", SOURCE))
    unpack(data, tmp_path / "out")
    assert inspect(data).files == tuple(SOURCE)
    assert inspect(data).size == sum(map(len, SOURCE.values()))
    assert {name: (tmp_path / "out" / name).read_bytes() for name in SOURCE} == SOURCE


def test_a_single_file_keeps_its_name(tmp_path):
    write(tmp_path, {"sly.py": b"", "other.py": b""})
    manifest = inspect(pack(tmp_path / "sly.py"))
    assert manifest.files == ("sly.py",)
    assert manifest.digest == source_digest(tmp_path / "sly.py")


def test_the_same_source_is_one_version_however_it_is_zipped(tmp_path):
    first, second = write(tmp_path / "a", SOURCE), write(tmp_path / "b", SOURCE)
    os.utime(second / "bot.py", (0, 0))
    assert pack(first) == pack(second)
    by_hand = zipped([("data/", b""), *reversed(SOURCE.items())], zipfile.ZIP_STORED)
    assert inspect(by_hand).digest == inspect(pack(first)).digest == source_digest(first)


def test_another_name_or_content_is_another_version():
    sources = [("a.py", b"x"), ("b.py", b"x"), ("a.py", b"y")]
    assert len({inspect(zipped([source])).digest for source in sources}) == 3


def test_litter_and_secrets_are_left_out(tmp_path):
    litter = [".git/HEAD", "any/pyvenv.cfg", "any/lib/x.py", "data/__pycache__/x.pyc", ".env"]
    litter += [".env.local", "data/.DS_Store", "bot.py~", ".bot.py.swp", ".mypy_cache/x"]
    write(tmp_path, SOURCE | dict.fromkeys(litter, b"x"))
    assert inspect(pack(tmp_path)).files == tuple(SOURCE)


def test_oversize_names_the_largest_files_but_still_has_a_digest(tmp_path):
    write(tmp_path, SOURCE | {"weights.npy": bytes(21 << 20)})
    with pytest.raises(LimitError, match=r"20.0 MiB. The largest: weights.npy \(21.0 MiB\), data"):
        pack(tmp_path)
    assert source_digest(tmp_path) == inspect(pack(tmp_path, 22 << 20), 22 << 20).digest


def test_what_packs_at_the_limit_is_accepted(tmp_path):
    write(tmp_path, {"bot.py": random.Random(1).randbytes(5000)})
    assert inspect(pack(tmp_path, 5000), 5000).size == 5000


@needs_links
def test_links_inside_are_followed_once_and_pipes_are_skipped(tmp_path):
    write(tmp_path, SOURCE)
    (tmp_path / "again.py").symlink_to("bot.py")
    (tmp_path / "data/loop").symlink_to("..")
    os.mkfifo(tmp_path / "pipe")
    assert inspect(pack(tmp_path)).files == ("again.py", *SOURCE)


@needs_links
@pytest.mark.parametrize(
    ("target", "cause"),
    [("../secret", "leaves"), ("..", "leaves"), ("gone", "nowhere"), ("link", "nowhere")],
)
def test_a_bad_link_is_refused_for_upload_only(tmp_path, target, cause):
    (tmp_path / "secret").write_text("x")
    folder = write(tmp_path / "bot", SOURCE)
    (folder / "link").symlink_to(target)
    with pytest.raises(InvalidInputError, match=cause):
        pack(folder)
    assert len(source_digest(folder)) == 64


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.py", "Cannot read"), ("notes.txt", ".py file or a folder"), ("", "no Python file")],
)
def test_what_is_no_source_is_refused(tmp_path, name, cause):
    write(tmp_path, {"notes.txt": b""})
    with pytest.raises(InvalidInputError, match=cause):
        pack(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("{tmp}/x.py", "leaves"),
        ("../x.py", "leaves"),
        ("a/../../x.py", "leaves"),
        ("../folder/", "leaves"),
        ("C:x.py", "leaves"),
        ("a\\x.py", "backslash"),
        ("a//x.py", "usable"),
        ("\x1b[2J.py", "usable"),
        ("x" * 300, "Shorten"),
        ("bot.py", "twice"),
        ("BOT.py", "twice"),
        ("bot.py/x", "both a file and a folder"),
    ],
)
def test_a_bad_path_is_refused_before_anything_is_written(tmp_path, name, cause):
    entry = zipfile.ZipInfo()
    entry.filename = name.format(tmp=tmp_path.as_posix())
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        unpack(zipped([("bot.py", b""), (entry, b"")]), tmp_path / "out")
    assert "\x1b" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_a_link_in_an_archive_is_refused():
    link = zipfile.ZipInfo("bot.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(InvalidInputError, match="is a link"):
        inspect(zipped([(link, b"../secret")]))


def test_a_bomb_is_refused_whether_or_not_it_admits_its_size():
    bomb = zipped([("bot.py", bytes(1 << 20))])
    with pytest.raises(LimitError, match=r"bot\.py"):
        inspect(bomb, 10_000)
    with pytest.raises(InvalidInputError, match="damaged"):
        inspect(bomb.replace(struct.pack("<I", 1 << 20), struct.pack("<I", 10)), 10_000)


def test_too_many_files_are_refused():
    with pytest.raises(LimitError, match="2,000 files"):
        inspect(zipped((f"{n}.py", b"") for n in range(MAX_FILES + 1)))


@pytest.mark.parametrize("data", [b"", b"print('hi')", zipped(SOURCE.items())[:-30]])
def test_what_is_not_a_zip_is_refused(data):
    with pytest.raises(InvalidInputError, match="not a zip"):
        inspect(data)


def test_any_damage_gives_one_of_our_errors(tmp_path):
    rng, whole, refused = random.Random(7), pack(write(tmp_path, SOURCE)), 0
    for _ in range(5000):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(len(data))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            inspect(bytes(data))
        except (InvalidInputError, LimitError):
            refused += 1
    assert refused > 2500


def test_a_files_digest_follows_the_neighbours_that_it_imports(tmp_path):
    files = {"sly.py": b"import a, json", "a.py": b"from kit.b import x", "kit/b.py": b"import a"}
    write(tmp_path, files | {"other.py": b""})
    digests = [source_digest(tmp_path / "sly.py")]
    for name in ("other.py", "a.py", "kit/b.py"):
        write(tmp_path, {name: files.get(name, b"") + b"\n"})
        digests.append(source_digest(tmp_path / "sly.py"))
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3


def entry(name, system):
    made = zipfile.ZipInfo(name)
    made.create_system = system
    return made


FINDER = ["My Bot/", "My Bot/.DS_Store", "My Bot/Icon\r", "__MACOSX/My Bot/._bot.py"]
GENERATED = ["hw/venv/pyvenv.cfg", "hw/venv/lib/x.py", "hw/target/CACHEDIR.TAG", "hw/.env"]


@pytest.mark.parametrize(
    "data",
    [
        # Finder does not say that its names are UTF-8.
        zipped(
            [(f"My Bot/{name}".replace("é", "XX"), SOURCE[name]) for name in SOURCE]
            + [(name, b"") for name in FINDER]
        ).replace(b"XX", "é".encode()),
        zipped((entry(f"hw\\1\\{name}".replace("/", "\\"), 0), SOURCE[name]) for name in SOURCE),
        zipped([(f"hw/{name}", SOURCE[name]) for name in SOURCE] + [(x, b"") for x in GENERATED]),
    ],
    ids=["Finder", "PowerShell", "with all that tools left"],
)
def test_a_zip_is_the_same_upload_as_its_folder(tmp_path, data):
    (tmp_path / "mine.ZIP").write_bytes(data)
    folder = pack(write(tmp_path / "outer" / "inner", SOURCE))
    assert pack(tmp_path / "mine.ZIP") == pack(tmp_path / "outer") == folder
    assert as_stored(data, inspect(data)) == folder


@pytest.mark.parametrize("name", ["what?.txt", "a|b/x", "aux.py", "d/COM1", "notes.", "d /x"])
def test_a_name_that_windows_forbids_is_refused_unless_it_is_already_stored(tmp_path, name):
    data = zipped([("bot.py", b""), (name, b"")])
    with pytest.raises(InvalidInputError, match="Windows forbids"):
        inspect(data)
    unpack(data, tmp_path)
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 2
    assert inspect(zipped([("bot.py", b""), (for_windows(name), b"")])).size == 0


def test_names_that_only_resemble_those_are_taken():
    assert inspect(zipped((x, b"") for x in ["auxiliary.py", "icon.png", "com10", "a.con"])).files
