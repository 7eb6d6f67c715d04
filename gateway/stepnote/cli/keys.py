"""`stepnote keys`."""

from argparse import Namespace

from stepnote.cli.console import complain
from stepnote.jobs import tenants
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.views import moment
from stepnote.settings import load_serving


def main(arguments: Namespace) -> int:
    deployment = Deployment(load_serving(data=arguments.data))
    deployment.require_tables()
    database = deployment.database
    if arguments.action == "create":
        tenant = arguments.tenant
        key_id, key = tenants.create_key(database, tenant, arguments.name or tenant)
        complain(f"This is {key_id}, for the tenant {tenant}. It cannot be shown again.")
        print(key)
    elif arguments.action == "revoke":
        complain(f"{tenants.revoke_key(database, arguments.key).id} is revoked.")
    else:
        for row in tenants.list_keys(database):
            state = "revoked" if row.revoked_at else "active"
            print(
                row.id, row.tenant, f"{moment(row.created_at):%Y-%m-%d}", state, row.name, sep="\t"
            )
    return 0
