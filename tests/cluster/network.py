"""Hosts on one bridge. Each has its own name, address and loopback, and no route to elsewhere."""

import contextlib
import socket
import subprocess

from tests.cluster.isolation import SCRATCH, is_isolated

NAMESPACES = SCRATCH / "hosts"

_OWN_NUMBER = 254
_CLOSED_PORT = 9


def _address(number):
    return f"192.0.2.{number}"


def _hardware_address(number):
    return f"02:00:00:00:00:{number:02x}"


def _ip(*commands, prefix=()):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def _join(device, number, everyone):
    """With its neighbours fixed, a host learns nothing of a partition from a failure of ARP."""
    return [
        "link set lo up",
        f"link set {device} address {_hardware_address(number)} up",
        f"address add {_address(number)}/24 dev {device}",
        *(
            f"neighbour add {_address(n)} lladdr {_hardware_address(n)} dev {device} nud permanent"
            for n in everyone
        ),
    ]


class Host:
    def __init__(self, name, number, everyone):
        self.name, self.address = name, _address(number)
        self._port = f"port{number}"
        net, uts = NAMESPACES / f"{name}.net", NAMESPACES / f"{name}.uts"
        net.touch()
        uts.touch()
        namespaces = [f"--net={net}", f"--uts={uts}"]
        subprocess.run(["unshare", *namespaces, "hostname", name], check=True)
        self.prefix = ["nsenter", *namespaces]
        """A command that follows this runs on the host."""
        _ip(
            f"link add {self._port} type veth peer name eth0 netns {net}",
            f"link set {self._port} master lan up",
        )
        _ip(*_join("eth0", number, everyone), prefix=self.prefix)

    def answers(self, seconds):
        """Whether anything comes back from it, if only a refusal."""
        try:
            socket.create_connection((self.address, _CLOSED_PORT), seconds).close()
        except TimeoutError:
            return False
        except ConnectionRefusedError:
            pass
        return True

    @contextlib.contextmanager
    def cut_off(self):
        """Its link stays up, and every packet to or from it is dropped."""
        _ip(f"link set {self._port} nomaster")
        try:
            yield
        finally:
            _ip(f"link set {self._port} master lan")


def build(names):
    """The hosts, by name. This process joins their network too."""
    assert is_isolated(), "This would change the machine's own network."
    numbers = dict(enumerate(names, 1))
    everyone = [*numbers, _OWN_NUMBER]
    NAMESPACES.mkdir()
    _ip("link add lan type bridge", *_join("lan", _OWN_NUMBER, everyone))
    return {name: Host(name, number, everyone) for number, name in numbers.items()}
