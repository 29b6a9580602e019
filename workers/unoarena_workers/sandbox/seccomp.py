"""A seccomp filter for the few system calls that would get round a sandbox's limits."""

import errno
import socket
import struct

# Each machine's audit number, and its column in the tables below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}

_REFUSED = {
    # Choosing its cores, or having the kernel work for it.
    "sched_setaffinity": (203, 122),
    "io_uring_setup": (425, 425),
    # Leaving the process group by which it is measured, paused and killed, or waking itself.
    "setsid": (112, 157),
    "setpgid": (109, 154),
    "timer_create": (222, 107),
    # Holding memory that belongs to no process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    # Parts of the kernel that no namespace divides, or that no bot needs.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "ptrace": (101, 117),
}
_SOCKET = (41, 198)

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x00050000 | errno.EPERM)
_X32_CALLS = 0x40000000


def program(machine: str) -> bytes:
    """Classic BPF, as `bwrap --seccomp` reads it: (operation, skip if so, skip if not, value)."""
    architecture, column = MACHINES[machine]
    # A 32-bit call has other numbers, and would slip past.
    code = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE]
    code += [(_LOAD, 0, 0, _CALL), (_IF_AT_LEAST, 0, 1, _X32_CALLS), _REFUSE]
    for numbers in _REFUSED.values():
        code += [(_IF_EQUAL, 0, 1, numbers[column]), _REFUSE]
    code += [(_IF_EQUAL, 1, 0, _SOCKET[column]), _ALLOW, (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    # A network namespace confines these families; vsock, for one, it does not.
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK):
        code += [(_IF_EQUAL, 0, 1, family), _ALLOW]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in [*code, _REFUSE])
