"""What must be in place before any role starts. Any number of processes may see to it at once."""

from pathlib import Path

from unoarena._core.address import Address
from unoarena._core.login import sign_in_link, write_private
from unoarena_server.accounts import sign_ins, users
from unoarena_server.bots import registry, uploads
from unoarena_server.runtime import site_address, tls
from unoarena_server.runtime.settings import (
    Settings,
    check_broker_url,
    parse_queues,
)
from unoarena_server.store import schema
from unoarena_server.store.database import Database


def prepare(settings: Settings) -> None:
    """Migrate, and register the house bots."""
    check_broker_url(settings.broker_url)
    parse_queues(settings.queues)
    database = Database(settings.database_url)
    if not schema.is_current(database):
        schema.upgrade(database)
    with database.write() as session:
        registry.register_house_bots(session)
    uploads.look_for_house_imports(database)
    database.engine.dispose()


def admit_admin(settings: Settings, data_dir: Path) -> Address:
    """Write the admin's token and link, and return the arbiter's address for this machine."""
    database = Database(settings.database_url)
    file = data_dir / "admin.token"
    identity = tls.identity(database, settings)
    with database.write() as session:
        token = users.admin_token(session, file.read_text().strip() if file.exists() else "")
        write_private(file, token + "\n")
        tls.publish(session, settings, identity)
        code = sign_ins.issue_code(session, sign_ins.invited(session, token))
    link = sign_in_link(site_address.for_the_admin(settings, identity), code)
    write_private(data_dir / "admin.link", link + "\n")
    database.engine.dispose()
    return tls.local_address(settings, identity)
