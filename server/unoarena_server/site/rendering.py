"""Templates, and the files that pages load."""

import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from unoarena._core import elo
from unoarena_server.ratings.intervals import wilson
from unoarena_server.site import cards, wording
from unoarena_server.site.links import link

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _assets() -> dict[str, bytes]:
    files = (_HERE / "static").iterdir()
    return {file.name: file.read_bytes() for file in files if file.suffix in _MEDIA_TYPES}


@cache
def _digest(name: str) -> str:
    return hashlib.sha256(_assets()[name]).hexdigest()[:10]


def _asset_link(name: str) -> str:
    """The address changes with the content, so a browser may keep the file for ever."""
    return link("static", name, v=_digest(name))


async def asset(request: Request) -> Response:
    name = request.path_params.get("name", "icon.svg")
    if name not in _assets():
        raise HTTPException(404)
    kept = {"Cache-Control": "max-age=31536000, immutable"} if "v" in request.query_params else {}
    return Response(_assets()[name], headers=kept, media_type=_MEDIA_TYPES[Path(name).suffix])


_templates = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "ANCHOR": elo.ANCHOR,
    "ANCHOR_ELO": elo.ANCHOR_ELO,
    "asset": _asset_link,
    "face": cards.face,
    "link": link,
    "numbered": cards.numbered,
    "scoring": wording.scoring,
    "wilson": wilson,
}
_templates.filters |= {
    "compact": wording.compact,
    "counted": wording.counted,
    "duration": wording.duration,
    "moment": wording.moment,
    "number": wording.number,
    "percent": wording.percent,
    "signed": elo.signed,
    "strike_reason": wording.strike_reason,
}


def render(template: str, context: dict[str, object], status: int = 200) -> Response:
    return HTMLResponse(_templates.get_template(f"{template}.html").render(context), status)
