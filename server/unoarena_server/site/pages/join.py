"""How to take part, with the SDK and the contract to download."""

import io
import re
import zipfile
from pathlib import Path

from itsdangerous import URLSafeSerializer
from starlette.responses import FileResponse, PlainTextResponse, Response

import unoarena_server
from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.text import unknown
from unoarena.errors import AuthenticationError, NotFoundError
from unoarena_server.accounts import tokens
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.site import sdk_wheel
from unoarena_server.site.headers import saved_as
from unoarena_server.site.links import PREFIX, link
from unoarena_server.site.outside import site_url
from unoarena_server.site.page_request import PageRequest

_PACKAGE = Path(unoarena_server.__file__).parent
# Where a wheel has them, and where a checkout does.
_CONTRACT_FOLDERS = (_PACKAGE / "contract", _PACKAGE.parents[1] / "proto")


def _protos() -> dict[str, Path]:
    found = (sorted((folder / "unoarena" / "v1").glob("*.proto")) for folder in _CONTRACT_FOLDERS)
    return {file.name: file for file in next(filter(None, found), ())}


def _wheel(source: str) -> Path | None:
    file = Path(source).expanduser() if source.endswith(".whl") and "://" not in source else None
    return file if file and file.is_file() else None


def _address(source: str) -> str:
    """What pip can be told on another machine: no path of this one, and no password."""
    if "://" in source and "file://" not in source:
        return re.sub("(https?://)[^/]*@", r"\1", source)
    return "" if re.search(r"[/\\]|^[.~]|\.(whl|zip|gz)$", source) else source


def _keys(request: PageRequest) -> URLSafeSerializer:
    return URLSafeSerializer(request.http.app.state.key, salt="sdk")


def _has_a_key(request: PageRequest) -> bool:
    """A key names a token, lasts as long as that does, and opens nothing but the wheel."""
    genuine, token = _keys(request).loads_unsafe(request.text("key"))
    return genuine and not tokens.ended(request.session, {token})


def show(request: PageRequest) -> Response:
    source, download = request.settings.sdk_source, ""
    file = _wheel(source)
    install = "" if file else _address(source)
    if not install:
        key = (
            None
            if request.settings.site == "public"
            else _keys(request).dumps(request.caller.token)
        )
        download = link("join", "sdk", file.name if file else sdk_wheel.NAME, key=key)
        install = site_url(request.http, request.settings) + download.removeprefix(PREFIX.get())
    return request.render(
        "join",
        install=install,
        download=download,
        protos=list(_protos()),
        environment=Fleet.live(request.session).environment(),
        titles={name: language.title for name, language in LANGUAGES.items()},
    )


def wheel(request: PageRequest) -> Response:
    if not (request.settings.site == "public" or request.viewer or _has_a_key(request)):
        raise AuthenticationError("Sign in first.")
    file = _wheel(request.settings.sdk_source)
    if request.text("file") != (file.name if file else sdk_wheel.NAME):
        raise NotFoundError("The arena offers no such wheel. The Join page says what it offers.")
    if file:
        return FileResponse(file, filename=file.name, media_type="application/zip")
    return Response(
        sdk_wheel.contents(), headers=saved_as(sdk_wheel.NAME), media_type="application/zip"
    )


def proto(request: PageRequest) -> Response:
    protos, name = _protos(), request.text("file")
    if name not in protos:
        raise NotFoundError(unknown("file", name, protos))
    return PlainTextResponse(protos[name].read_bytes())


def contract(_: PageRequest) -> Response:
    """With their folders, since the files import one another by those paths."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, file in _protos().items():
            archive.write(file, f"unoarena/v1/{name}")
    return Response(packed.getvalue(), media_type="application/zip")
