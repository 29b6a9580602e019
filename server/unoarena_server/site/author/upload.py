"""Handing in files, a folder or a zip."""

from collections.abc import Sequence

from starlette.responses import Response
from wtforms import Form, MultipleFileField, StringField
from wtforms.validators import InputRequired, ValidationError

from unoarena._core.programs.languages import LANGUAGES, PYTHON
from unoarena._core.uploads import archive, names
from unoarena.errors import InvalidInputError, PermissionDeniedError
from unoarena_server.bots import registry
from unoarena_server.site import form_pages
from unoarena_server.site.author import standing
from unoarena_server.site.forms import File
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest


class NameForm(Form):
    name = StringField(
        "Bot’s name",
        [InputRequired("Give the bot a name.")],
        description="A name that you already have makes a new version of that bot.",
        render_kw={"list": "own-bots", "autocomplete": "off", "autocapitalize": "off"},
    )

    def __init__(self, request: PageRequest, name: str) -> None:
        super().__init__(request.posted, name=name)
        self._caller = caller = request.caller
        if caller.team_name:
            self.name.description = (
                f"{self.name.description} It belongs to the team {caller.team_name}, unless it "
                f"starts with `{caller.name}/`."
            )

    def validate_name(self, field: StringField) -> None:
        try:
            registry.own_name(self._caller, field.data or "")
        except (InvalidInputError, PermissionDeniedError) as error:
            raise ValidationError(str(error)) from None


class _UploadForm(NameForm):
    files = MultipleFileField(
        "A file, several files, or a zip",
        description="A bot in Python can be one `.py` file. Any other needs its `bot.toml` too.",
    )
    folder = MultipleFileField(
        "Or a folder",
        description="Tools’ own files, such as `.git` and `.env`, are left out.",
        render_kw={"webkitdirectory": True},
    )


def own_names(request: PageRequest) -> list[str]:
    """As the viewer would type them."""
    bots = standing.bots_of(request, request.caller.owners.values())
    return [short_name(request, bot.name) for bot in bots]


def short_name(request: PageRequest, bot: str) -> str:
    return bot.removeprefix(f"{next(iter(request.caller.owners))}/")


def languages(request: PageRequest) -> dict[str, str]:
    """The titles of those that the arena can run, by name."""
    offered = request.call("GetEnvironment")["environment"].languages
    return {PYTHON: "Python"} | {
        e.name: LANGUAGES[e.name].title for e in offered if e.name in LANGUAGES
    }


def submit(request: PageRequest, name: str, zipped: bytes) -> Response:
    reply = request.call("SubmitBot", bot=registry.own_name(request.caller, name), archive=zipped)
    version = reply["version"]
    same = " It has the same files as before." * (reply["received_at"] > version.received_at)
    return request.redirect(link("me/bots", version.name), f"Received {version.name}.{same}")


def _zipped(files: Sequence[File]) -> bytes:
    if not files:
        raise InvalidInputError("Choose a file, a zip or a folder.")
    if len({each.field for each in files}) > 1:
        raise InvalidInputError("Choose either files or a folder, and not both.")
    if len(files) == 1 and files[0].name.lower().endswith(".zip"):
        return files[0].data
    # The arena checks the names and leaves out the litter, as for any zip.
    return archive.zipped({each.name: each.data for each in files})


def show(request: PageRequest) -> Response:
    own = own_names(request)
    # In a team, that is the team's bot, and never a member's own.
    usual = next((name for name in own if "/" not in name), "")
    form = _UploadForm(request, request.text("name") or usual)

    def act() -> Response:
        return submit(request, form.name.data or "", _zipped(request.files))

    if request.posted is not None and (done := form_pages.attempt(form, act)):
        return done
    return form_pages.show(
        request,
        "author/upload",
        form,
        own=own,
        languages=languages(request),
        limit=request.settings.upload_limit,
        litter=names.LITTER,
        generated=names.GENERATED_MARKS,
    )
