"""Lets whoever runs a job forbid its next model call, and see what its calls are waiting for."""

from contextvars import ContextVar


class Overseer:
    """This one allows everything."""

    async def permit(self) -> None:
        """Awaited just before each call starts. It raises to forbid the call."""

    def waiting_for(self, server: str) -> None:
        """A call got no answer from this server, and will be sent again."""

    def answered(self, server: str) -> None:
        """A call got an answer from this server."""


_NOBODY = Overseer()
# Jobs share their adapters, so the overseer belongs to the task.
OVERSEER: ContextVar[Overseer] = ContextVar("overseer", default=_NOBODY)
