"""What uploaded bots print."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from unoarena._core.text import printable
from unoarena_server.store.lists import among
from unoarena_server.store.models import Output

MAX_OUTPUT = 256 << 10
"""Characters of each version's output that are kept: its first quarter, and its latest."""


def add_output(session: Session, version: int, text: str) -> None:
    session.add(Output(version_id=version, text=printable(text, MAX_OUTPUT // 2)))
    query = select(Output.id, func.length(Output.text)).where(Output.version_id == version)
    pieces = list(session.execute(query.order_by(Output.id)))
    total, start, dropped = sum(size for _, size in pieces), 0, []
    for key, size in pieces[:-1]:
        if start >= MAX_OUTPUT // 4 and total > MAX_OUTPUT:
            dropped.append(key)
            total -= size
        start += size
    if dropped:
        session.execute(delete(Output).where(among(Output.id, dropped)))
