"""The Speech port on any server with OpenAI's audio routes."""

import io
import wave

import numpy as np
from pydantic import BaseModel, ValidationError

from stepnote.backends.http import Server
from stepnote.document import Cue, Transcript
from stepnote.pipeline.ports import Floats

_RATE = 16_000


class _Segment(BaseModel):
    start: float
    end: float
    text: str


class _Heard(BaseModel):
    text: str
    segments: list[_Segment] | None = None


class RemoteSpeech:
    def __init__(self, server: Server) -> None:
        self._server = server

    async def transcribe(
        self, audio: Floats, *, language: str | None, translate: bool
    ) -> Transcript:
        form = {"model": self._server.model, "response_format": "verbose_json", "temperature": "0"}
        if language and not translate:
            form["language"] = language
        answer = await self._server.post(
            "/audio/translations" if translate else "/audio/transcriptions",
            data=form,
            files={"file": ("speech.wav", _wav(audio), "audio/wav")},
        )
        try:
            heard = _Heard.model_validate(answer)
            segments = heard.segments or [
                _Segment(start=0, end=len(audio) / _RATE, text=heard.text)
            ]
            cues = [Cue(start=s.start, end=s.end, text=s.text.strip()) for s in segments]
        except ValidationError:
            raise self._server.unreadable() from None
        # Servers name the language each in their own way, so the pipeline tells it from the text.
        return Transcript(language=language, cues=cues)


def _wav(audio: Floats) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((np.clip(audio, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()
