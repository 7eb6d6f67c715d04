"""Brings a database up to this release's tables."""

import sqlalchemy as sql
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from stepnote.errors import InputError
from stepnote.jobs.store.database import Database

_MIGRATION_LOCK = 0x57E9_4073


def migrate(database: Database, to: str = "head") -> str | None:
    """All or nothing, and safe to run from several machines. Returns the version now in place."""
    with database.connect(writes=True) as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("set local lock_timeout = 0")
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _version(connection)
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, to)
        return _version(connection)


def is_current(database: Database) -> bool:
    with database.connect(writes=False) as connection:
        return _version(connection) == ScriptDirectory.from_config(_config()).get_current_head()


def _version(connection: sql.Connection) -> str | None:
    version = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}
    if version and version not in known:
        raise InputError(
            f"The database was written by a newer stepnote (version {version}); upgrade stepnote."
        )
    return version


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "stepnote.jobs.store:migrations")
    return config
