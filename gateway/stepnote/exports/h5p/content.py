"""What the player shows, and when: a bookmark and a button a step, and pauses for safety."""

import re
import uuid
from collections.abc import Iterator
from html import escape

from stepnote.document import Document
from stepnote.exports.audience import TEACHER_ONLY, is_teacher_only
from stepnote.exports.captions import has_speech
from stepnote.exports.h5p import texts
from stepnote.exports.h5p.video import Video
from stepnote.exports.times import in_milliseconds
from stepnote.exports.wording import headline, one_line

CAPTIONS_PATH = "files/captions.vtt"

_Fields = dict[str, object]

_LINGERS = 1000  # The player shows an interaction for this many milliseconds past its end.
_POSTER_MILLISECONDS = 2000
_START_TITLE_LENGTH = 60
# x and y are percent of the frame; the frame is 40 by 22.5 em.
_BUTTON = {"displayType": "button", "pause": False, "x": 2, "y": 3, "width": 10, "height": 10}
_POSTER = {"displayType": "poster", "pause": True, "x": 5, "y": 18, "width": 36, "height": 14}


def content(document: Document, video: Video) -> _Fields:
    start_screen = {
        "title": _start_title(document),
        "hideStartTitle": False,
        "shortStartDescription": "" if document.approval else "Draft. Nobody has approved it.",
    }
    bookmarks = [
        {"time": start / 1000, "label": escape(headline(step))}
        for start, _, step in in_milliseconds(document.steps)
    ]
    return {
        "interactiveVideo": {
            "video": {
                "files": [{"path": video.path, "mime": video.mime, "copyright": {"license": "U"}}],
                "startScreenOptions": start_screen,
                "textTracks": {"videoTrack": _tracks(document)},
            },
            "assets": {"bookmarks": bookmarks, "interactions": list(_interactions(document))},
        }
    }


def _start_title(document: Document) -> str:
    title = escape(one_line(document.title) or "Steps")
    if len(title) <= _START_TITLE_LENGTH:
        return title
    return re.sub(r"&[^;]*$", "", title[: _START_TITLE_LENGTH - 1]) + "…"


def _tracks(document: Document) -> list[_Fields]:
    """The speech alone, because the player offers every track in its menu of captions."""
    if document.transcript is None or not has_speech(document):
        return []
    return [
        {
            "label": "Captions",
            "kind": "captions",
            "srcLang": escape(one_line(document.transcript.language)) or "und",
            "track": {"path": CAPTIONS_PATH, "mime": "text/vtt", "copyright": {"license": "U"}},
        }
    ]


def _interactions(document: Document) -> Iterator[_Fields]:
    if opening := texts.opening(document):
        yield _interaction(_POSTER, 0, _LINGERS, "Before you start", opening)
    for number, (start, end, step) in enumerate(in_milliseconds(document.steps), 1):
        yield _interaction(_BUTTON, start, end, f"{number}. {headline(step)}", texts.step(step))
        # The opening holds every warning, and a second poster would cover it.
        if start >= _LINGERS and (warning := texts.warning(step)):
            until = min(end, start + _POSTER_MILLISECONDS)
            reason = TEACHER_ONLY if is_teacher_only(step) else "Safety"
            yield _interaction(_POSTER, start, until, f"{reason}, step {number}", warning)


def _interaction(look: _Fields, start: int, end: int, label: str, text: str) -> _Fields:
    return {
        **look,
        "duration": {"from": start / 1000, "to": max(start, end - _LINGERS) / 1000},
        "label": f"<p>{escape(label)}</p>",
        "libraryTitle": "Text",
        "buttonOnMobile": False,
        "visuals": {"backgroundColor": "rgb(255, 255, 255)", "boxShadow": True},
        "action": {
            "library": "H5P.Text 1.1",
            "params": {"text": text},
            "subContentId": str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((start, label, text)))),
            "metadata": {"contentType": "Text", "license": "U", "title": "Note"},
        },
    }
