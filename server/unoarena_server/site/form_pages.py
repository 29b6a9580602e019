"""Pages that show a form, act on it, and show it again with what was wrong."""

import re
from collections.abc import Callable, Sequence

from starlette.responses import Response
from wtforms import Form

from unoarena_server.site.errors import REFUSALS, in_words
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.route import Needs, Route

_FLAG = re.compile(r"(?<![\w-])--([a-z-]+)")


def both_ways(
    path: str, page: Callable[[PageRequest], Response], needs: Needs, *, large: bool = False
) -> list[Route]:
    """The routes of a page whose form posts to itself."""
    return [Route(path, page, needs=needs), Route(path, page, "POST", needs, large=large)]


def add_mistake(form: Form, text: str, field: str = "") -> None:
    """Beside a field, or above the form. Where it names a command's flag, a label stands in."""

    def label(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"“{form[name].label.text}”" if name in form else flag[0]

    text = _FLAG.sub(label, text)
    if field in form:
        form[field].errors = [*form[field].errors, text]
    else:
        form.form_errors.append(text)


def attempt(form: Form, act: Callable[[], Response | None], field: str = "") -> Response | None:
    """Act on a form that was sent. None if it is to be shown again, with any mistakes."""
    try:
        return act() if form.validate() else None
    except REFUSALS as error:
        add_mistake(form, in_words(error), field)
        return None


def show(request: PageRequest, template: str, form: Form, **context: object) -> Response:
    return request.render(template, 400 if form.errors else 200, form=form, **context)


def ask(
    request: PageRequest,
    act: Callable[[], Response],
    *,
    title: str,
    text: str,
    button: str,
    back: str,
    form: Form | None = None,
    danger: bool = False,
) -> Response:
    """A page for one action, which says what it will do before it does it."""
    form = Form() if form is None else form
    done = None if request.posted is None else attempt(form, act)
    section = request.http.scope["path"].split("/")[1]
    words = {"title": title, "text": text, "button": button, "back": back, "danger": danger}
    return done or show(request, "action", form, section=section, **words)


def listed(text: str | None) -> Sequence[str]:
    """Names with commas, semicolons or new lines between."""
    return [each.strip() for each in re.split(r"[,;\n]", text or "") if each.strip()]
