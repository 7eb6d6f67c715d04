"""Ids that sort by age and cannot be guessed."""

import re
import secrets
import threading
import time

_lock = threading.Lock()
_latest = 0


def new_id(kind: str) -> str:
    global _latest
    with _lock:
        stamp = _latest = max(time.time_ns() // 1000, _latest + 1)
    return f"{kind}_{stamp:014x}{secrets.token_hex(9)}"


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+_[0-9a-f]{32}", text))
