import pytest
from anyio.from_thread import start_blocking_portal

from stepnote_client import AsyncClient, Client, _retrying
from tests.client.harness import Awaited, Network, tenant_of
from tests.stack.site import Site


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(_retrying, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(_retrying, "LONGEST_PAUSE", 0.2)


@pytest.fixture
def site(sites):
    return sites("embedded")


@pytest.fixture
def api(site):
    return tenant_of(site)


@pytest.fixture(scope="session")
def small_site(models, tmp_path_factory):
    """With limits that are soon reached, and nobody else to mind a restart."""
    limits = {"LIMITS__UNFINISHED_JOBS": 1, "LIMITS__VIDEO_BYTES": 30_000_000, "JOBS__LEASE": 2}
    with Site(tmp_path_factory.mktemp("small"), models, **limits) as site:
        yield site


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Makes clients of each kind in turn, all used as blocking ones."""
    made = []

    def make(url, key=None, *, network=None, **options):
        if request.param == "sync":
            made.append(Client(url, key, transport=network and network.blocking(), **options))
        else:
            client = AsyncClient(url, key, transport=network and network.awaiting(), **options)
            made.append(Awaited(client, portal))
        return made[-1]

    with start_blocking_portal() as portal:
        yield make
        for client in made:
            client.close()


@pytest.fixture
def network():
    return Network()


@pytest.fixture
def client(connect, site, api, network):
    return connect(site.url, api.key, network=network)
