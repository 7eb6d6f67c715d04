"""Tokens for a minute of video, as vLLM counted them in the replies that tests/live recorded.

python -m tests.deploy.tokens
"""

import os
import tempfile
from collections import Counter
from contextlib import ExitStack, chdir
from unittest.mock import patch

from stepnote import annotate
from stepnote.backends.usage import TOKENS, count_tokens
from tests.fakes.server import FakeServer, Response
from tests.live import tape
from tests.sample import VIDEO

_ONE_STEP = {"title": "Red cabbage indicator", "steps": [{"start": 5, "end": 9}]}
# The tape's two runs, and the seconds that each covers if that is not the whole video.
_RUNS = {"narrated": ({}, None), "silent, one 4-second step": (_ONE_STEP | {"speech": False}, 4)}


def spent_on(**options):
    """Each role's tally, and the video's length."""
    players = {role: tape.Player(track) for role, track in tape.load().items()}
    tallies = {role: Counter() for role in players}
    variables = {n: v for n, v in os.environ.items() if not n.startswith("STEPNOTE_")}
    with ExitStack() as stack:
        for role, player in players.items():
            server = stack.enter_context(FakeServer())
            server.respond = _counting(player, tallies[role])
            server.listing = Response(player.track["listing"])
            variables[f"STEPNOTE_{role.upper()}__URL"] = server.url
            variables[f"STEPNOTE_{role.upper()}__MODEL"] = player.track["model"]
        stack.enter_context(patch.dict(os.environ, variables, clear=True))
        stack.enter_context(chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        document = annotate(VIDEO, **options)
    assert not any(player.unheard for player in players.values()), "Record the tape again."
    return tallies, document.duration


def _counting(player, tally):
    def respond(request):
        response = player(request)
        TOKENS.set(tally)
        count_tokens(response.body)
        tally["calls"] += 1
        return response

    return respond


def main():
    kinds = ("calls", "prompt", "cached", "reply")
    print("Video", "Role", *kinds, sep=" | ")
    for name, (options, seconds) in _RUNS.items():
        tallies, duration = spent_on(**options)
        for role, tally in tallies.items():
            a_minute = (f"{tally[kind] * 60 / (seconds or duration):,.0f}" for kind in kinds)
            print(name, role, *a_minute, sep=" | ")


if __name__ == "__main__":
    main()
