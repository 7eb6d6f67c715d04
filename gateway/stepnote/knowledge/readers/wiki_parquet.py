"""Reads the Parquet files of the wikimedia/wikipedia dataset, a few rows at a time."""

import re
from collections.abc import Iterator

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.readers import wikipedia
from stepnote.knowledge.readers.source import Source, clean, parts

_COLUMNS = ["id", "url", "title", "text"]
_BATCH_ROWS = 256
_MAX_LEAD_CHARACTERS = 20_000
_MAX_HEADING_CHARACTERS = 120
_ENDS_AS_PROSE = re.compile(r"""[.!:,;。！：।]["'”’»)\]」]*$""")
_ABBREVIATED = re.compile(r"(?:\S+ ){0,5}(?:[A-Z]\.[A-Z]|Jr|Sr|Inc|Ltd|Co|etc)\.")
_LISTS_PAGES = re.compile(r"(?i)\n(?:[^\n]*disambiguation pages|set index articles[^\n]*)$", re.M)


def read(source: Source) -> Iterator[Passage]:
    for page_id, url, title, text in _rows(source):
        database = wikipedia.database(url)
        if database is None:
            raise _not_wikipedia(source)
        if _LISTS_PAGES.search(text[-500:]):
            continue
        title = " ".join(clean(title).split())
        lead = wikipedia.undamaged(title, _lead(text))
        for part_id, part in parts(f"{database}:{page_id}", title, lead):
            yield Passage(id=part_id, title=title, text=part, url=url, credit=wikipedia.CREDIT)


def _rows(source: Source) -> Iterator[list[str]]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with source.path.open("rb") as stream:
        try:
            file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            if not set(_COLUMNS) <= set(file.schema_arrow.names):
                raise _not_wikipedia(source)
            for batch in file.iter_batches(_BATCH_ROWS, columns=_COLUMNS, use_threads=False):
                for row in batch.to_pylist():
                    if row["title"] and row["text"]:
                        yield [str(row[column]) for column in _COLUMNS]
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise source.damaged() from error


def _not_wikipedia(source: Source) -> InputError:
    return InputError(
        f"{source.path} is not from the wikimedia/wikipedia dataset (id, a Wikipedia url, title "
        "and text); save other tables as JSON Lines."
    )


def _lead(text: str) -> str:
    """The text before the first heading, which is a short line that ends as no sentence does."""
    kept: list[str] = []
    for block in re.split(r"\n\s*\n", clean(text[:_MAX_LEAD_CHARACTERS])):
        first, *rest = (line.strip() for line in block.strip().split("\n"))
        is_heading = len(first) <= _MAX_HEADING_CHARACTERS and (
            not _ENDS_AS_PROSE.search(first) or bool(kept and _ABBREVIATED.fullmatch(first))
        )
        if is_heading and (kept or rest):
            break
        if not is_heading:  # A lone line before any prose is what is left of a caption.
            kept.append("\n".join([first, *rest]))
    return "\n\n".join(kept)
