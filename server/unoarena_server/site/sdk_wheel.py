"""The SDK that this arena runs on, as a wheel for its authors. It needs no build tool."""

import base64
import hashlib
from email.parser import Parser
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from packaging.requirements import Requirement

import unoarena
from unoarena._core.uploads.archive import zipped

_VERSION = metadata.version("unoarena")
NAME = f"unoarena-{_VERSION}-py3-none-any.whl"

_SERVERS_EXTRAS = ("server", "flower", "dev")
_WHEEL = "Wheel-Version: 1.0\nGenerator: unoarena\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@cache
def contents() -> bytes:
    """A compiled build keeps its sources, so the wheel suits any machine."""
    root, info = Path(unoarena.__file__).parent, f"unoarena-{_VERSION}.dist-info"
    files = {
        file.relative_to(root.parent).as_posix(): file.read_bytes()
        for file in sorted(root.rglob("*"))
        if file.is_file() and not file.name.endswith((".pyc", *EXTENSION_SUFFIXES))
    }
    installed = metadata.distribution("unoarena")
    scripts = installed.entry_points.select(group="console_scripts")
    entry_points = "".join(f"{each.name} = {each.value}\n" for each in scripts)
    files[f"{info}/METADATA"] = _metadata(installed).encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{entry_points}".encode()
    record = [f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return zipped(files)


def _metadata(installed: metadata.Distribution) -> str:
    """Without the extras that need the server's code."""
    fields = Parser().parsestr(installed.read_text("METADATA") or "").items()
    extras = [v for name, v in fields if name == "Provides-Extra" and v not in _SERVERS_EXTRAS]

    def is_kept(name: str, value: str) -> bool:
        if name == "Requires-Dist" and "extra ==" in value:
            marker = Requirement(value).marker
            return any(marker and marker.evaluate({"extra": extra}) for extra in extras)
        return name != "Provides-Extra" or value in extras

    return "".join(f"{name}: {value}\n" for name, value in fields if is_kept(name, value))


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
