"""Where an arbiter is found: from other machines, from its own, and by the arena's own roles."""

import socket
from contextlib import suppress
from dataclasses import replace

from unoarena._core.address import Address, join_host_port, split_host_port
from unoarena_server.runtime.settings import Settings

ANY_ADDRESS = ("0.0.0.0", "::")


def reachable_host(bound: str) -> str:
    """A name for other machines to use, given the host that a socket is bound to."""
    if bound not in ANY_ADDRESS:
        return bound
    # A laptop's name often leads nowhere, and then only the laptop itself will be calling.
    return socket.gethostname() if _is_this_machine(socket.gethostname()) else "127.0.0.1"


def _is_this_machine(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    for family, kind, _, _, address in found:
        with suppress(OSError), socket.socket(family, kind) as probe:
            probe.bind(address)
            return True
    return False


def local_target(settings: Settings) -> str:
    host, port = settings.grpc_address
    return join_host_port("127.0.0.1" if host in ANY_ADDRESS else host, port)


def advertised_target(settings: Settings) -> str:
    host, port = settings.grpc_address
    if settings.advertise:
        host, port = split_host_port(settings.advertise, port)
    elif settings.public_host:
        public = split_host_port(settings.public_host, port)[0]
        # The name of a router or a load balancer may not lead back here from inside.
        if host in ANY_ADDRESS and _is_this_machine(public):
            host = public
    return join_host_port(reachable_host(host), port)


def from_inside(advertised: Address, settings: Settings) -> Address:
    """How a worker or a house bot reaches an arbiter.

    The arbiter of the same `serve` needs no name, which a laptop may lose with its network.
    """
    if advertised.target == settings.own_arbiter and not settings.advertise:
        advertised = advertised.at(local_target(settings))
    return replace(advertised, direct=True)
