"""The adapters that a worker's jobs share, so that each model is loaded once."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stepnote.annotator.inputs import Inputs
from stepnote.annotator.wiring import Backends
from stepnote.backends.http import AdapterMissing
from stepnote.errors import ModelError
from stepnote.settings.schema import Settings


class SharedModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._current: Backends | None = None
        self._users: Counter[Backends] = Counter()

    @asynccontextmanager
    async def lent_for(self, inputs: Inputs) -> AsyncIterator[Backends]:
        backends = self._current = self._current or Backends(self._settings)
        self._users[backends] += 1
        try:
            yield backends.searching(inputs.bases).adapted(inputs.settings)
        except AdapterMissing:  # one school's trouble, for which the others' models need not go
            raise
        except ModelError:
            # An adapter refuses for ever a server whose weights have changed, so start afresh.
            if self._current is backends:
                self._current = None
            raise
        finally:
            self._users[backends] -= 1
            if not self._users[backends] and backends is not self._current:
                del self._users[backends]
                await backends.__aexit__(None, None, None)
