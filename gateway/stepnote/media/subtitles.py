"""The user's transcript: an SRT or WebVTT file, or a subtitle stream in the video."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stepnote.document import Cue, Notice, Transcript
from stepnote.errors import InputError
from stepnote.media.cuefile import MAX_CUES, parse_cues
from stepnote.media.cuetext import spoken_cues
from stepnote.media.timecodes import format_time, parse_time
from stepnote.textfile import read_text

MAX_BYTES = 10_000_000

_TEXT_CODECS = {"mov_text", "subrip", "srt", "text", "webvtt", "ass", "ssa"}
_ASS_FIELDS_BEFORE_TEXT = 8


def read_transcript(path: Path) -> list[Cue]:
    """The cues of an SRT or WebVTT file, in order, each one line of plain text."""
    text = read_text(path, max_bytes=MAX_BYTES)
    written = parse_cues(text, path)
    if not written:
        problem = "has no SRT or WebVTT times" if text.strip() else "is empty"
        raise InputError(
            f"{path} {problem}; give subtitles with time lines such as "
            "00:01:05,000 --> 00:01:09,500, or give no transcript and the speech is transcribed."
        )
    return spoken_cues(
        [
            Cue(
                start=parse_time(cue.start) or 0,
                end=parse_time(cue.end) or 0,
                text="\n".join(cue.lines),
            )
            for cue in written
        ]
    )


def embedded_transcript(video: Path, language: str | None = None) -> Transcript | None:
    """The video's best text subtitle stream, or None if it has none with any words."""
    import av
    from av.stream import Discard, Disposition

    from stepnote.media.container import clock_start, open_container

    with open_container(video) as container:
        streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.name in _TEXT_CODECS
        ]
        if not streams:
            return None
        wanted = _two_letter_code(language)
        streams.sort(
            key=lambda stream: (
                wanted is not None and _two_letter_code(stream.language) != wanted,
                Disposition.forced in stream.disposition,
                Disposition.default not in stream.disposition,
            )
        )
        found: dict[int, list[Cue]] = {stream.index: [] for stream in streams}
        for other in container.streams:
            if other.index not in found:
                other.discard = Discard.all
        zero = clock_start(container)
        # A video that is cut short keeps the cues before the cut; decoding it reports the damage.
        with suppress(av.FFmpegError):
            for packet in container.demux(streams):
                if packet.pts is None or packet.time_base is None:
                    continue
                start = float(packet.pts * packet.time_base) - zero
                end = start + float(max(packet.duration or 0, 0) * packet.time_base)
                text = _packet_text(bytes(packet), packet.stream.codec_context.name)
                cues = found[packet.stream.index]
                if text and (start >= 0 or end > 0):
                    cues.append(Cue(start=round(max(start, 0), 3), end=round(end, 3), text=text))
                if len(cues) > MAX_CUES:
                    raise InputError(
                        f"{video} has more than the limit of {MAX_CUES:,} subtitles; "
                        "split it, or give a transcript file."
                    )
        for stream in streams:
            if cues := spoken_cues(found[stream.index]):
                return Transcript(language=_two_letter_code(stream.language), cues=cues)
    return None


def fit_transcript(cues: Sequence[Cue], duration: float) -> tuple[list[Cue], list[Notice]]:
    """All the cues, and a warning if some start after the video's end."""
    late = [cue.start for cue in cues if cue.start >= duration]
    if not late:
        return list(cues), []
    message = (
        f"The transcript runs past the video's end at {format_time(duration)} ({len(late)} of "
        f"{len(cues)} cues, the last at {format_time(max(late))}); check that it belongs to "
        "this video."
    )
    return list(cues), [Notice(code="transcript_past_end", message=message)]


def _packet_text(data: bytes, codec: str) -> str:
    # Packets are read as they are because FFmpeg's decoders take "<5 mL and >" for a tag.
    if codec == "mov_text":
        data = data[2 : 2 + int.from_bytes(data[:2])]
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16", "replace")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    if codec in {"ass", "ssa"}:
        text = text.split(",", _ASS_FIELDS_BEFORE_TEXT)[-1].replace("\\n", "\n")
        return "" if "\\p1" in text else text  # A drawing's text is its coordinates.
    return text


def _two_letter_code(tag: str | None) -> str | None:
    if not tag:
        return None
    from langcodes import Language

    try:
        code = Language.get(tag).prefer_macrolanguage().language
    except ValueError:
        return None
    return code if code and len(code) == 2 else None
