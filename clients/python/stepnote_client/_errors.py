"""What can go wrong.

ClientError             also raised itself, for an answer that is not a stepnote server's
    NoAnswerError       no whole answer came
    RefusedError        the answer was an error
    JobFailedError      the job that was waited for ended without a document
    WaitTimeoutError    the wait is over, and the job or batch goes on
    WebhookError        a webhook is not the server's
"""

from stepnote_client._models import Batch, Job

# Each passes all of its arguments to Exception, so that it can be pickled, as task queues do.


class ClientError(Exception):
    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class NoAnswerError(ClientError):
    """Unless `may_have_arrived` is false, the server may have done what was asked."""

    def __init__(self, message: str, may_have_arrived: bool = True) -> None:
        super().__init__(message, may_have_arrived)
        self.may_have_arrived = may_have_arrived


class RefusedError(ClientError):
    """Branch on `code`. It is None when a proxy answered in the server's place."""

    def __init__(
        self, detail: str, status: int, code: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(detail, status, code, retry_after)
        self.detail = detail
        self.status = status
        self.code = code
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.detail} ({self.status}{f' {self.code}' if self.code else ''})"


class JobFailedError(ClientError):
    """`code` is that of the job's error or, if it has none, its status, such as `cancelled`."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job
        self.code = job.error.code if job.error else job.status

    def __str__(self) -> str:
        cause = f": {self.job.error.message}" if self.job.error else "."
        return f"{self.job.id} ended as {self.job.status}{cause}"


class WaitTimeoutError(ClientError, TimeoutError):
    """`latest` is the job or batch as it was last seen, if the server answered at all."""

    def __init__(self, message: str, latest: Job | Batch | None = None) -> None:
        super().__init__(message)  # OSError would take a second argument for an errno's text
        self.latest = latest


class WebhookError(ClientError):
    pass
