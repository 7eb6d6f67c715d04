"""Reads a user's text file, in whatever encoding it was saved."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from stepnote.errors import InputError

_DOCUMENTS = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a Word, Excel or other zipped file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "a rich text (RTF) file",
}
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
_SAMPLE_LENGTH = 20_000

_WESTERN_SYMBOLS = "\xa0\xad°µ¼½¾±×÷²³·§©®™€£¥¢‰ºª«»‹›‘’‚“”„–—…•´¡¿"
_WESTERN_ALPHABETS = (
    "àâæçéèêëîïôœùûüÿ",
    "äöüßé",
    "áéíóúüñ",
    "àáâãçéêíóôõú",
    "àèéìòóù",
    "àçèéíïòóúü",
    "åæøé",
    "åäöé",
    "áðéíóúýþæö",
)
# What another code page looks like when it is read as a Western one.
_NOT_WESTERN = re.compile(
    r"[a-z][¼½¾¹³£¥±¡¿§©][a-z]|[a-z][À-ÖØ-Þ]|\d ?¡[CF]\b|[À-ÖØ-öø-ÿ]{4}"
    r"|(?<![A-Za-z])[\xa1-\xff][À-ÖØ-öø-ÿ](?![A-Za-z])"
)
# The byte ranges in which each East Asian page keeps its punctuation and everyday characters.
_EVERYDAY = {
    "cp949": ((0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE)),
    "gb18030": ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7FE)),
    "cp932": ((0x8140, 0x8396), (0x889F, 0x9872)),
    "euc_jp": ((0xA1A1, 0xA5FE), (0xB0A1, 0xCFFE)),
    "cp950": ((0xA140, 0xA2FE), (0xA440, 0xC67E)),
}
_OTHER_PAGES = [*(f"cp125{n}" for n in "21034567"), "cp874", "koi8_r", *_EVERYDAY]


def read_text(path: Path, *, max_bytes: int) -> str:
    """The file's text, with no byte-order mark and with every line end as a line feed."""
    data = _read_bytes(path, max_bytes)
    text = _decode(data)
    if text is not None:
        # Old editors pad a file's end, and joined files hold a mark in the middle.
        text = text.rstrip("\x00\x1a").replace("\ufeff", "")
    if text is None or "\x00" in text or len(_CONTROL.findall(text)) > 1 + len(text) / 100:
        raise InputError(f"{path} is not a text file, or is damaged; save it as UTF-8 text.")
    return re.sub(r"\r\r\n|\r\n|[\r\x85\u2028\u2029]", "\n", text)


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the path of a file.")
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); check its path and permissions."
        ) from None
    for signature, kind in _DOCUMENTS.items():
        if data.startswith(signature):
            raise InputError(f"{path} is {kind}, not plain text; save it as UTF-8 text or CSV.")
    if len(data) > max_bytes:
        raise InputError(
            f"{path} is larger than the limit of {max_bytes:,} bytes; "
            "check that it is the right file, or split it."
        )
    return data


def _decode(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return _strictly(data, encoding)
    if b"\x00" in data.rstrip(b"\x00"):
        return _unmarked_wide(data)
    data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\x00")
    with suppress(UnicodeDecodeError):
        return _undo_double_encoding(data.decode("utf-8"))
    return (
        _mostly_utf8(data)
        or _western(data, "cp1252", loanwords=1)
        or _east_asian(data)
        or _western(data, "mac_roman", loanwords=0)
        or _detected(data)
    )


def _undo_double_encoding(text: str) -> str:
    """Turn "Â°" back into "°": UTF-8 that was once opened as Western text and saved again."""
    if re.search("[ÂÃâ]", text):
        for encoding in ("cp1252", "latin-1"):
            with suppress(UnicodeError):
                return text.encode(encoding).decode("utf-8")
    return text


def _strictly(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _unmarked_wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 with no mark: only the right reading has spaces, digits and line ends."""
    texts = [
        _strictly(data, f"utf-{bits}-{order}") or "" for bits in (32, 16) for order in ("le", "be")
    ]
    texts = [text for text in texts if "\x00" not in text.rstrip("\x00")]
    best = max(texts, key=_count_ascii, default="")
    return best if _count_ascii(best) > 1 + len(best) / 100 else None


def _count_ascii(text: str) -> int:
    return len(text.encode("ascii", "ignore"))


def _mostly_utf8(data: bytes) -> str | None:
    """UTF-8 to which a Windows program added a few characters in its own code page."""
    text = data.decode("utf-8", "surrogateescape")
    valid = re.sub(r"[\x00-\x7f\udc80-\udcff]+", "", text)
    strays = len(_STRAY_BYTE.findall(text))
    all_western = len(valid.encode("cp1252", "ignore")) == len(valid) > strays / 4
    if not all_western and len(valid) < 4 * strays:
        return None
    return _STRAY_BYTE.sub(
        lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", "replace"), text
    )


def _western(data: bytes, encoding: str, *, loanwords: int) -> str | None:
    """Detectors guess on a text with a few accents and signs such as ° and µ, so ask first."""
    text = _strictly(data, encoding) or ""
    special = re.sub(r"[\x00-\x7f]+|\b[ØÅ]\b", "", text).lower()
    foreign = min(
        len(re.findall(f"[^{alphabet}{_WESTERN_SYMBOLS}]", special))
        for alphabet in _WESTERN_ALPHABETS
    )
    oddities = max(0, foreign - loanwords) + len(_NOT_WESTERN.findall(text))
    return text if oddities <= len(special) / 20 else None


def _east_asian(data: bytes) -> str | None:
    """These pages accept each other's bytes, but only the right one gives everyday characters."""
    best, best_share = None, 0.9
    for encoding, ranges in _EVERYDAY.items():
        text = _strictly(data, encoding) or ""
        runs = re.findall(r"[^\x00-\x7f]+", text[:_SAMPLE_LENGTH])
        codes = [int.from_bytes(sign.encode(encoding, "replace")) for sign in "".join(runs)]
        # Lone characters are accented letters that swallowed their neighbour.
        if len(codes) <= 1.5 * len(runs):
            continue
        share = sum(low <= code <= high for code in codes for low, high in ranges) / len(codes)
        if share > best_share:
            best, best_share = text, share
    return best


def _detected(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Times and numbers would drown the evidence, and a short sample is not checked for language.
    lines = b" ".join(line for line in data.splitlines() if not line.isascii())
    words = b" ".join(word for word in lines.split()[:3000] if not re.match(rb"[\d:.,]+$", word))
    sample = (words + b" ") * (1 + 500 // len(words))
    for match in from_bytes(sample, cp_isolation=_OTHER_PAGES, preemptive_behaviour=False):
        if text := _strictly(data, match.encoding):
            return text
    return _strictly(data, "cp1252")
