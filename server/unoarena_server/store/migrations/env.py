"""Run by Alembic, on the connection that `schema.upgrade` gives it."""

from alembic import context

from unoarena_server.store.columns import EnumText, ReasonJson, UtcTime
from unoarena_server.store.models import BIG, Base


def _render(kind: str, item: object, _: object) -> str | bool:
    """Keep our own types out of migrations, which must outlive them."""
    if kind == "type" and isinstance(item, UtcTime):
        return "sa.DateTime()"
    if kind == "type" and isinstance(item, EnumText):
        return "sa.Text()"
    if kind == "type" and isinstance(item, ReasonJson):
        return "sa.JSON()"
    return "BIG" if kind == "type" and repr(item) == repr(BIG) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=_render,  # type: ignore[arg-type]
)
with context.begin_transaction():
    context.run_migrations()
