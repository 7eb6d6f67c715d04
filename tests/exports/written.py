"""Runs a format as the CLI and the API do, on made-up documents, and reads the result."""

import json
from io import BytesIO
from itertools import pairwise
from zipfile import ZipFile

import html5lib

from stepnote.document import Approval, Cue, Document, Note, Notice, Source, Step, Transcript
from stepnote.exports import Media, get_format

APPROVAL = Approval(by="Ann", at="2026-01-05T10:00:00Z")
URL = "https://example.org/a.mp4"


def written(name, document, link=None, **media):
    out = BytesIO()
    get_format(name).write(document, Media(link, **media), out)
    return out.getvalue()


def renderer(name):
    return lambda *arguments, **media: written(name, *arguments, **media).decode()


def lesson(*starts, duration=None, **fields):
    """A document whose steps, "Do 1." and so on, each last until the next."""
    duration = duration or starts[-1] + 20
    steps = [
        Step(id=f"s{number}", start=start, end=end, instruction=f"Do {number}.")
        for number, (start, end) in enumerate(pairwise([*starts, duration]), 1)
    ]
    return Document(**{"title": "Lesson", "duration": duration, "steps": steps, **fields})


def saying(text):
    """A document with this text wherever a person or a model can put some."""
    source = Source(kind="passage", title=text, credit=text, quote=text)
    note, notice = Note(text=text, sources=[source]), Notice(code="x", message=text)
    cues = [Cue(start=start, end=start + 5, text=text) for start in (0, 59.9996, 80)]
    document = lesson(0, 59.9996, 80, title=text, subject=text, transcript=Transcript(cues=cues))
    document.warnings = [notice]
    for step in document.steps:
        step.instruction, step.procedure = text, f"More {text}"
        step.safety = step.principle = note
    document.steps[2].flags = [notice]
    return document


def parse_html(markup):
    return html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(markup)


def parse_fragment(markup):
    return html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parseFragment(markup)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def h5p_content(package):
    return json.loads(ZipFile(BytesIO(package)).read("content/content.json"))["interactiveVideo"]
