import os
import platform
import sys

import pytest

from unoarena.errors import UnavailableError
from unoarena_workers.sandbox import Limits, Sandbox, cgroup, probe
from unoarena_workers.sandbox.output import Output
from unoarena_workers.sandbox.readiness import way_out

UBUNTUS_SETTING = "kernel.apparmor_restrict_unprivileged_userns"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def test_output_past_the_rate_is_dropped_with_one_note_and_then_resumes():
    output = Output(Limits(output_burst=4, output_rate=2), now=0)
    output.feed(b"abcdef", now=0)
    output.feed(b"gh", now=0)
    assert output.drain() == "abcd\n[Output over 2 bytes a second is dropped.]\n"
    output.feed(b"ijk", now=1)
    output.feed(b"lmnopq", now=100)
    assert output.drain() == "ijlmno"


def test_output_is_safe_text_even_when_a_character_is_split():
    output = Output(Limits(), now=0)
    output.feed(b"caf\xc3", now=0)
    output.feed(b"\xa9\r\n\x1b\0\xff", now=0)
    assert output.drain() == "café\n\ufffd\ufffd\ufffd"


def test_another_system_is_told_to_use_linux(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    assert "needs Linux" in probe()


@on_linux
def test_without_bubblewrap_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt install bubblewrap" in probe()
    with pytest.raises(UnavailableError, match="not installed"):
        Sandbox(b"", ["bot.py"], arbiter="", env={})


@pytest.mark.parametrize(
    ("complaint", "in_container", "advice"),
    [
        ("bwrap: setting up uid map: Permission denied", False, "user namespaces"),
        ("bwrap: setting up uid map: Permission denied", False, UBUNTUS_SETTING),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", True, UBUNTUS_SETTING),
        ("bwrap: No permissions to create new namespace", True, "seccomp=unconfined"),
        ("bwrap: Unknown option --disable-userns", True, "0.8 or newer"),
        ("ModuleNotFoundError: No module named 'grpc'", True, "pip install"),
    ],
)
def test_each_obstacle_has_its_way_out(complaint, in_container, advice):
    assert advice in way_out(complaint, in_container)


@on_linux
def test_a_cgroup_is_touched_only_once_it_is_delegated(tmp_path):
    # A plain folder stands for the cgroup: this checks what is written, not the kernel.
    (tmp_path / "cgroup.controllers").write_text("cpu io memory pids")
    assert cgroup.claim(tmp_path) is None
    assert not (tmp_path / "cgroup.subtree_control").exists()
    try:
        os.setxattr(tmp_path, "user.delegate", b"1")
    except OSError:
        pytest.skip("the temporary folder has no extended attributes")
    assert cgroup.claim(tmp_path) == tmp_path
    assert (tmp_path / "cgroup.subtree_control").read_text() == "+cpu +memory"
    cgroup.create(tmp_path / "bot", Limits())
    assert (tmp_path / "bot/memory.max").read_text() == str(512 << 20)
    assert not cgroup.ran_out_of_memory(tmp_path / "bot")
    (tmp_path / "bot/memory.events").write_text("oom 1\noom_kill 3\n")
    assert cgroup.ran_out_of_memory(tmp_path / "bot")
