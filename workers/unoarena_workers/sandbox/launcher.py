"""A script that gives up privileges and priority, and then becomes bubblewrap.

It is a process of its own because a worker, with its threads and gRPC, cannot safely run code
after a fork. It reads its plan from standard input and imports as little as it can, since
every sandbox waits for it.
"""

import marshal
import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STAGE = "/dev/shm"
_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def launch(plan: "dict[str, Any]") -> None:
    options: list[str] = plan["options"]
    if plan["cgroup"]:
        _write(f"{plan['cgroup']}/cgroup.procs", "0")
    os.nice(plan["niceness"])
    # When the host runs out of memory, a bot goes first.
    _try_to_write("/proc/self/oom_score_adj", "1000")
    # Where the kernel shares time between sessions, it is the session's niceness that counts.
    _try_to_write("/proc/self/autogroup", str(plan["niceness"]))
    # Before the change of user, after which the standard library may be out of reach.
    rules, hidden = _memory_file(), _memory_file()
    if (user := plan["user"]) is not None:
        _bring_within_reach(options, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    os.pwrite(rules, bytes.fromhex(plan["seccomp"]), 0)
    options += ["--seccomp", str(rules)]
    # The options hold the token, and anyone on the host can read a command line.
    os.pwrite(hidden, b"".join(os.fsencode(option) + b"\0" for option in options), 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.execve(plan["bwrap"], ["bwrap", "--args", str(hidden), "--", *plan["command"]], {})


def _bring_within_reach(options: list[str], group: int) -> None:
    """Mount what lies behind a closed folder, such as /root, where an ordinary user can bind it.

    The mounts are in a namespace of this process's own, so the host sees no change.
    """
    sources = [index + 1 for index, option in enumerate(options) if option == "--ro-bind"]
    closed = [index for index in sources if not _reachable(options[index], group)]
    if not closed:
        return
    # No more than need be, since bubblewrap reads the whole table of mounts for each bind.
    covered = [index for index in sources if options[index].startswith(f"{_STAGE}/")]
    _call("unshare", _CLONE_NEWNS)
    _mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    opened = {index: os.open(options[index], os.O_PATH) for index in {*closed, *covered}}
    _mount("tmpfs", _STAGE, b"tmpfs", 0)
    for index, source in opened.items():
        options[index] = target = f"{_STAGE}/{index}"
        if stat.S_ISDIR(os.fstat(source).st_mode):
            os.mkdir(target)
        else:
            _write(target, "")
        _mount(f"/proc/self/fd/{source}", target, None, _MS_BIND | _MS_REC)


def _reachable(path: str, group: int) -> bool:
    folder = os.path.dirname(path)
    status = os.stat(folder)
    may_pass = status.st_mode & (stat.S_IXGRP if status.st_gid == group else stat.S_IXOTH)
    return folder == path or (bool(may_pass) and _reachable(folder, group))


def _mount(source: str, target: str, kind: bytes | None, flags: int) -> None:
    import ctypes

    _call("mount", source.encode(), target.encode(), kind, ctypes.c_ulong(flags), None)


def _call(function: str, *arguments: object) -> int:
    import ctypes

    call = getattr(ctypes.CDLL(None, use_errno=True), function, None)
    if call is None:
        raise OSError(f"the C library has no {function}")
    result: int = call(*arguments)
    if result < 0:
        raise OSError(f"{function} failed: {os.strerror(ctypes.get_errno())}")
    return result


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def _try_to_write(path: str, text: str) -> None:
    try:
        _write(path, text)
    except OSError:
        return


def _memory_file() -> int:
    # A Python that was built for an old C library lacks it, as conda's does.
    if hasattr(os, "memfd_create"):
        return os.memfd_create("sandbox", 0)
    return _call("memfd_create", b"sandbox", 0)


if __name__ == "__main__":
    try:
        launch(marshal.loads(sys.stdin.buffer.read()))
    except OSError as error:
        sys.exit(f"sandbox launcher: {error}")
