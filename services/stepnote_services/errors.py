"""How a call can be turned down. The message goes to the caller, so it names no folder."""

from grpc import StatusCode


class Refusal(Exception):
    def __init__(self, code: StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def invalid(reason: str) -> Refusal:
    return Refusal(StatusCode.INVALID_ARGUMENT, reason)
