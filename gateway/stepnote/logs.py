"""What is written to standard error beside stepnote's own messages."""

import logging
import os
import warnings


def quieten_libraries() -> None:
    warnings.simplefilter("ignore")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def show_service_logs() -> None:
    """For the API and the workers. Other libraries only warn, since they would log whole URLs."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    warnings.filterwarnings("ignore", module="celery")
    log = logging.getLogger("stepnote")
    log.handlers = []
    if log.level != logging.DEBUG:
        log.setLevel(logging.INFO)
        quieten_libraries()
