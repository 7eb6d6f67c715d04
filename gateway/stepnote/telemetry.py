"""Keeps the libraries that stepnote uses from phoning home."""

import os

_OPT_OUTS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_NO_USAGE_STATS": "1",
}


def opt_out() -> None:
    """Call before importing those libraries: they read these variables once."""
    os.environ.update(_OPT_OUTS)
