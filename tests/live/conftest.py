import os
from contextlib import ExitStack

import pytest

from stepnote.settings import load_settings
from tests.fakes.server import FakeServer, Response
from tests.live import tape

ROLES = ("vlm", "aggregator", "expstar", "speech")


@pytest.fixture(scope="module", autouse=True)
def _servers(request, tmp_path_factory):
    mode = request.config.getoption("--servers")
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        if mode == "replay":
            for name in [name for name in os.environ if name.startswith("STEPNOTE_")]:
                patch.delenv(name)
            patch.chdir(tmp_path_factory.mktemp("replay"))
            decks = {name: tape.Player(track) for name, track in tape.load().items()}
        else:
            roles = {name: getattr(load_settings(), name) for name in ROLES}
            if unset := [name for name, role in roles.items() if not role.url]:
                pytest.exit(f"Set STEPNOTE_{unset[0].upper()}__URL; see docs/services.md.", 2)
            decks = {n: tape.Recorder(role) for n, role in roles.items() if mode == "record"}
        for name, deck in decks.items():
            server = stack.enter_context(FakeServer())
            server.respond, server.listing = deck, Response(deck.track["listing"])
            patch.setenv(f"STEPNOTE_{name.upper()}__URL", server.url)
            patch.setenv(f"STEPNOTE_{name.upper()}__MODEL", deck.track["model"])
        yield
    if mode == "record":
        tape.save({name: deck.track for name, deck in decks.items()})
    if mode == "replay":
        unheard = [path for deck in decks.values() for path in deck.unheard]
        assert not unheard, "The requests have changed; record again, as docs/testing.md says."
