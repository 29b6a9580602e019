"""A build's guards, against files and ports that the test has made."""

import json
import os
import socket
from dataclasses import replace

import pytest

from tests.support.programs import write_c
from tests.support.sandboxes import needs_sandbox, processes_with
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import find_in_upload
from unoarena_workers.sandbox import BUILD_LIMITS, building, toolchains

pytestmark = needs_sandbox
MIB = 1 << 20


def build_files(files, seconds=60, **limits):
    place, limits = find_in_upload(files), replace(BUILD_LIMITS, **limits)
    return building.build(archive.zipped(files), place, None, seconds, limits=limits)


def build(script, **options):
    config = f'build = {json.dumps(["bash", "-c", script])}\nrun = ["./bot"]'
    return build_files({"bot.toml": config.encode()}, **options)


def test_what_it_makes_comes_back_with_the_sources_and_nothing_from_elsewhere():
    done = build("mkdir out; echo made > out/bot; echo x > /tmp/scratch; mkfifo pipe; echo said")
    assert (done.failure, done.output) == ("", "said\n")
    files = archive.read(done.result)
    assert (list(files), files["out/bot"]) == (["bot.toml", "out/bot"], b"made\n")


def test_the_hosts_files_cannot_be_read_included_linked_or_written(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_SECRET", "hunter2")
    tmp_path.chmod(0o777)
    (secret := tmp_path / "secret.h").write_text("hunter2")
    done = build(f"cat {secret}; env; ln -s {secret} copy; echo x > {tmp_path}/new; true")
    assert (done.failure, list(archive.read(done.result))) == ("", ["bot.toml"])
    assert "hunter2" not in done.output
    assert not (tmp_path / "new").exists()
    bot = write_c(tmp_path / "mine", f'#include "{secret}"')
    included = build_files(archive.read(archive.pack(bot)))
    assert "No such file" in included.verdict
    assert "hunter2" not in included.output


def test_the_toolchains_and_the_upload_itself_are_read_only():
    places = "/usr/bin /usr/include /usr/share /packages/unoarena /bot /"
    done = build(f'for place in {places}; do test -w "$place" && echo "$place"; done; echo end')
    assert done.output == "end\n"


def test_it_reaches_no_port_and_no_arbiter():
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = build(f"ls /run; echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "Connection refused" in done.output
    assert "sock" not in done.output


def test_one_that_never_ends_is_stopped_with_all_its_children():
    marker = f"600.{os.getpid()}"
    done = build(f"sleep {marker} & sleep {marker}", seconds=2)
    assert done.failure == "took longer than its limit of 2 s"
    assert not processes_with(marker)


def test_memory_is_limited_for_all_its_processes_together():
    hoard = "(x=$(head -c 30000000 /dev/zero | tr '\\0' x); sleep 600; echo $x) &"
    done = build(f"{hoard * 5} wait", memory=100 * MIB)
    assert done.failure == "ran out of memory (the limit is 100 MiB)"


def test_its_disk_its_output_and_its_result_are_limited(monkeypatch):
    assert "No space left" in build("head -c 9000000 /dev/zero > big", disk=8 * MIB).verdict
    loud = build("yes | head -c 9000000")
    assert not loud.failure
    assert len(loud.output) < BUILD_LIMITS.output + 200
    assert "cannot be kept" in build("touch {1..2001}").failure
    monkeypatch.setattr(building, "MAX_BUILT_BYTES", MIB)
    assert build("truncate -s 10G sparse").failure == "made over 1 MiB of files, the limit"


def test_a_name_in_its_result_is_checked_like_one_in_an_upload():
    assert "backslash" in build(r"touch '..\\outside'").verdict


def test_a_missing_tool_is_named():
    done = build_files({"bot.toml": b'build = ["no-such-tool"]\nrun = ["./bot"]'})
    assert (done.started, "Cannot run no-such-tool" in done.verdict) == (True, True)


def test_a_tool_in_a_home_folder_does_not_bring_the_folder_with_it(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("node", "javac", "gcc"):
        (tmp_path / "bin" / name).touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    tools = [toolchains._find.__wrapped__(name) for name in ("node", "javac", "gcc")]
    assert [path for tool in tools if tool for path in tool.needs] == [str(tmp_path / "bin/node")]
