"""Draft a migration from a change to the models: new_migration.py 0002 "What it does." """

import sys
import tempfile

from alembic import command

from unoarena_server.store import schema
from unoarena_server.store.database import Database

with tempfile.TemporaryDirectory() as folder:
    database = Database(f"sqlite:///{folder}/draft.db")
    schema.upgrade(database)
    config = schema.alembic_config()
    config.set_main_option("file_template", "r%%(rev)s_%%(slug)s")
    with database.engine.connect() as config.attributes["connection"]:
        command.revision(config, sys.argv[2], autogenerate=True, rev_id=sys.argv[1])
