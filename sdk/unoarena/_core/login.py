"""Which arena to talk to and as whom: arguments, the environment, `login`, or a local arena."""

import base64
import json
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import platformdirs

from unoarena._core.address import Address
from unoarena.errors import AuthenticationError, InvalidInputError, UnavailableError, UnoArenaError

INVITATION_PREFIX = "uno1_"


@dataclass(frozen=True)
class Login:
    address: Address
    token: str = field(repr=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]{1,200}", self.token):
            raise AuthenticationError("That is not a token. Copy it again, whole and by itself.")

    @property
    def metadata(self) -> tuple[tuple[str, str]]:
        return (("authorization", f"Bearer {self.token}"),)

    @property
    def invitation(self) -> str:
        """One word that needs no quoting in any shell."""
        packed = base64.urlsafe_b64encode(f"{self.address} {self.token}".encode())
        return INVITATION_PREFIX + packed.decode().rstrip("=")


def read_invitation(text: str) -> Login:
    try:
        # Mail programs break long lines, and people paste the whole line, in quotes.
        packed = "".join(text.split()).split(INVITATION_PREFIX, 1)[-1].strip("\"'`<>.")
        server, token = base64.urlsafe_b64decode(packed + "==").decode().split()
    except ValueError:
        raise InvalidInputError("The invitation is cut short or garbled. Copy it again.") from None
    return Login(Address.parse(server), token)


def sign_in_link(site: str, token: str) -> str:
    """A browser sends no fragment, so the token reaches no log."""
    return f"{site}/sign-in#{token}"


def default_data_dir() -> Path:
    return Path(os.environ.get("UNOARENA_DATA_DIR") or platformdirs.user_data_dir("unoarena"))


def login_file() -> Path:
    folder = os.environ.get("UNOARENA_CONFIG_DIR") or platformdirs.user_config_dir("unoarena")
    return Path(folder) / "login.json"


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, with one that only its owner can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    with open(handle, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    os.replace(temporary, path)


def save_login(login: Login) -> None:
    write_private(login_file(), json.dumps({"server": str(login.address), "token": login.token}))


def saved_login() -> Login | None:
    try:
        saved = json.loads(login_file().read_text(encoding="utf-8-sig"))
        return Login(Address.parse(saved["server"]), saved["token"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InvalidInputError(f"{login_file()} is damaged. Run `unoarena login` again.") from None


def local_login(data_dir: Path) -> Login | None:
    """The admin of the arena that serves from a data folder."""
    try:
        endpoints = json.loads((data_dir / "endpoints.json").read_text())
        token = (data_dir / "admin.token").read_text().strip()
        return Login(replace(Address.parse(endpoints["server"]), direct=True), token)
    except (OSError, ValueError, KeyError, TypeError, UnoArenaError):
        return None


def _known_logins() -> Iterator[Login]:
    if saved := saved_login():
        yield saved
    if local := local_login(default_data_dir()):
        yield local


def find_login(server: str | None, token: str | None) -> Login:
    login, local = _choose_login(server, token), local_login(default_data_dir())
    # However it was named, the arena on this machine is behind no proxy.
    if local and local.address.target == login.address.target:
        return replace(login, address=replace(login.address, direct=True))
    return login


def _choose_login(server: str | None, token: str | None) -> Login:
    server = server or os.environ.get("UNOARENA_SERVER")
    token = (token or os.environ.get("UNOARENA_TOKEN") or "").strip()
    address = Address.parse(server) if server else None
    if address and token:
        return Login(address, token)
    for known in _known_logins():
        # A stored token goes only to the arena that it is for.
        if address is None or address.target == known.address.target:
            return Login(known.address, token or known.token)
    if address:
        raise AuthenticationError(
            f"No token for {address.target}. Run `unoarena login`, or give --token."
        )
    raise UnavailableError(
        "No arena is known. Run `unoarena login INVITATION`, give --server and --token, "
        "or start one here with `unoarena serve`."
    )
