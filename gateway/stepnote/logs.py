"""What is written to standard error beside stepnote's own messages."""

import json
import logging
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

# Fields for every JSON line that this task writes, such as its job's id.
LOG_FIELDS: ContextVar[dict[str, str]] = ContextVar("log_fields")

_JOB_ID = re.compile(r"\bjob_[0-9a-f]{32}\b")
_URL_PASSWORD = re.compile(r"(?<=://)[^/@:\s]*:(\S*)(?=@)")
_LOOKS_SECRET = re.compile(
    rf"{_URL_PASSWORD.pattern}"
    r"|(?<=\?)[\w%.-]+=[^\s'\"]*"  # a presigned address's query
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
    r"|\b(?:stepnote_|link_)[\w-]{43}|\bwhsec_[\w+/=]+|\bhf_[A-Za-z0-9]{30,}"
)
_HIDDEN = "[secret]"
_SHORTEST_SECRET = 8  # hiding a shorter one would garble ordinary words


def quieten_libraries() -> None:
    warnings.simplefilter("ignore")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def show_service_logs(*settings: BaseModel, as_json: bool = False) -> None:
    """For the API and the workers. Other libraries only warn, since they would log whole URLs."""
    log_to_standard_error(*settings, as_json=as_json)
    warnings.filterwarnings("ignore", module="celery")
    log = logging.getLogger("stepnote")
    log.handlers = []
    if log.level != logging.DEBUG:
        log.setLevel(logging.INFO)
        quieten_libraries()


def log_to_standard_error(*settings: BaseModel, as_json: bool) -> None:
    """No line shows a secret of these settings, whichever library wrote it."""
    secrets = [secret for section in settings for secret in _secrets_of(section)]
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(secrets, as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(as_json)


def _secrets_of(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        for _, part in value:
            yield from _secrets_of(part)
    elif isinstance(value, SecretStr):
        text = value.get_secret_value()
        if "://" not in text:
            yield text
        elif password := _URL_PASSWORD.search(text):
            yield from (password[1], unquote(password[1]))


class _Formatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str], as_json: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        long_enough = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(long_enough, key=len, reverse=True)
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        if not self._as_json:
            return self._clean(super().format(record))
        message = self._clean(record.getMessage())
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
        }
        if job_id := _JOB_ID.search(message):  # housekeeping works on many jobs in one task
            line["job_id"] = job_id[0]
        line |= LOG_FIELDS.get({})
        if record.exc_info:
            line["exception"] = self._clean(self.formatException(record.exc_info))
        return json.dumps(line)

    def _clean(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        return _LOOKS_SECRET.sub(_HIDDEN, text)
