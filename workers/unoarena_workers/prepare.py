"""What must be in place before any role starts."""

from pathlib import Path

from unoarena._login import write_private
from unoarena_server import tls
from unoarena_server.settings import Settings
from unoarena_server.store import accounts, bots, schema
from unoarena_server.store.database import Database
from unoarena_workers import broker

SERVER_FILE = "server.address"
"""In the data folder: the arbiter's address for this machine, with its certificate's pin."""


def prepare(settings: Settings, data_dir: Path, *, admin: bool) -> None:
    """Migrate and register the house bots. With `admin`, also write the admin's token."""
    database = Database(settings.database_url)
    schema.upgrade(database)
    with database.write() as session:
        bots.register_house_bots(session)
    broker.prepare(settings.broker_url)
    if admin:
        file = data_dir / "admin.token"
        with database.write() as session:
            token = accounts.admin_token(session, file.read_text().strip() if file.exists() else "")
        write_private(file, token + "\n")
        address = tls.local_address(settings, tls.identity(database, settings))
        write_private(data_dir / SERVER_FILE, str(address))
    database.engine.dispose()
