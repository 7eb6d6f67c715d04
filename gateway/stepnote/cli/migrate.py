"""`stepnote migrate`."""

from argparse import Namespace

from stepnote.jobs.deployment import Deployment
from stepnote.jobs.store.migrating import migrate
from stepnote.settings import load_serving


def main(arguments: Namespace) -> int:
    deployment = Deployment(load_serving(data=arguments.data))
    version = migrate(deployment.database)
    deployment.blobs.check(create=True)
    print(f"The database is at version {version}.")
    return 0
