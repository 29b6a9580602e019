"""What must be in place before any role starts. Any number of processes may see to it at once."""

from pathlib import Path

from unoarena._address import Address
from unoarena._login import write_private
from unoarena_server import tls
from unoarena_server.settings import Settings
from unoarena_server.store import accounts, bots, schema
from unoarena_server.store.database import Database
from unoarena_workers import broker


def prepare(settings: Settings) -> None:
    """Migrate, register the house bots, and make the embedded broker's file."""
    broker.check_url(settings.broker_url)
    database = Database(settings.database_url)
    if not schema.is_current(database):
        schema.upgrade(database)
    with database.write() as session:
        bots.register_house_bots(session)
        # In a writer's turn, so that two processes do not make its tables at once.
        broker.prepare(settings.broker_url)
    database.engine.dispose()


def admit_admin(settings: Settings, data_dir: Path) -> Address:
    """Write the admin's token, and return the arbiter's address for this machine."""
    database = Database(settings.database_url)
    file = data_dir / "admin.token"
    with database.write() as session:
        token = accounts.admin_token(session, file.read_text().strip() if file.exists() else "")
        write_private(file, token + "\n")
    address = tls.local_address(settings, tls.identity(database, settings))
    database.engine.dispose()
    return address
