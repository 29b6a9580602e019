"""Writing a bot in the browser, over a starter or over an earlier version."""

from contextlib import suppress

from starlette.responses import Response

from unoarena._core import starters
from unoarena._core.programs.config import CONFIG_FILE
from unoarena._core.programs.languages import LANGUAGES, PYTHON
from unoarena._core.similarity.fingerprints import is_source
from unoarena._core.text import decode, unknown
from unoarena._core.uploads import archive
from unoarena.errors import InvalidInputError, NotFoundError, PermissionDeniedError
from unoarena_server.site import form_pages
from unoarena_server.site.author import upload
from unoarena_server.site.headers import saved_as
from unoarena_server.site.page_request import PageRequest

MAX_EDITED_BYTES = 256 << 10
MOST_EDITED = 12


def _starter(language: str) -> dict[str, bytes]:
    if language not in (PYTHON, *LANGUAGES):
        raise NotFoundError(unknown("language", language, (PYTHON, *LANGUAGES)))
    return {name: text.encode() for name, text in starters.files(language, "MyBot").items()}


def starter(request: PageRequest) -> Response:
    language = request.text("language")
    zipped = archive.zipped({f"mybot/{name}": data for name, data in _starter(language).items()})
    return Response(zipped, headers=saved_as(f"mybot-{language}.zip"), media_type="application/zip")


def _editable(files: dict[str, bytes]) -> dict[str, str]:
    """The texts of the source files, with the bot's own first."""

    def rank(name: str) -> tuple[bool, bool, int]:
        base = name.rpartition("/")[2].lower()
        return base == CONFIG_FILE, not base.startswith("bot."), name.count("/")

    texts: dict[str, str] = {}
    for name in sorted(files, key=rank):
        is_code = is_source(name) or name.endswith(CONFIG_FILE)
        if is_code and len(files[name]) <= MAX_EDITED_BYTES and len(texts) < MOST_EDITED:
            with suppress(InvalidInputError):
                texts[name] = decode(files[name]).text
    return texts


def _typed(request: PageRequest) -> dict[str, str]:
    fields = ((name.partition(":"), str(text)) for name, text in request.form.items())
    return {name: text.replace("\r\n", "\n") for (kind, _, name), text in fields if kind == "file"}


def _start(request: PageRequest, base: str, language: str) -> dict[str, bytes] | None:
    """The files that the page began with. None if the viewer can no longer read them."""
    if not base:
        return {n: data for n, data in _starter(language).items() if not n.startswith("test_")}
    try:
        return archive.read(request.call("GetSource", version=base)["archive"], archive.LARGEST)
    except (NotFoundError, PermissionDeniedError):
        if not _typed(request):
            raise
        return None


def show(request: PageRequest) -> Response:
    base, language = request.text("from"), request.text("language") or PYTHON
    start, typed, own = _start(request, base, language), _typed(request), upload.own_names(request)
    files = start or {}
    before = _editable(files)
    texts = typed if start is None else {n: typed.get(n, text) for n, text in before.items()}
    if base:
        language = "" if any(name.endswith(CONFIG_FILE) for name in files | texts) else PYTHON
    name = upload.short_name(request, base.partition("@")[0])
    form = upload.NameForm(request, name if name in own else "")

    def act() -> Response:
        if start is None and not request.form.get("alone"):
            raise NotFoundError(
                f"Nothing was handed in: {base} has been renamed, or is no longer yours. Press "
                "“Hand it in” again to send the files on this page, without any others that it had."
            )
        changed = {n: text.encode() for n, text in texts.items() if text != before.get(n)}
        return upload.submit(request, form.name.data or "", archive.zipped(files | changed))

    if request.posted is not None and (done := form_pages.attempt(form, act)):
        return done
    return form_pages.show(
        request,
        "author/editor",
        form,
        own=own,
        base=base,
        alone=start is None and bool(form.form_errors or request.form.get("alone")),
        language=language,
        languages=upload.languages(request),
        texts=texts,
        others=[name for name in files if name not in texts],
    )
