"""The Speech port on faster-whisper."""

import logging
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from stepnote.backends.conversion import quantised_whisper
from stepnote.backends.worker import Checkpoint, Worker
from stepnote.devices import cores
from stepnote.document import Cue, Transcript
from stepnote.errors import InputError
from stepnote.hub import first_line
from stepnote.pipeline.ports import Floats, HeardCue

log = logging.getLogger(__name__)

_SENTENCE_ENDS = tuple(".?!。？！")
_PAUSE = 1.5
_EVEN_ODDS = 0.5
_SECOND = 16_000  # samples


class LocalSpeech:
    def __init__(self, model: str, worker: Worker) -> None:
        self._model = model
        self._worker = worker

    def prepare(self) -> None:
        quantised_whisper(self._model)

    def release(self) -> bool:
        """Drop the model, and say whether it was loaded. It loads again if it is needed."""
        return vars(self).pop("_whisper", None) is not None

    async def transcribe(
        self, audio: Floats, *, language: str | None, translate: bool
    ) -> Transcript:
        def work(checkpoint: Checkpoint) -> Transcript:
            if language and language not in self._whisper.supported_languages:
                raise InputError(
                    f"{self._model} cannot hear the language {language!r}; correct "
                    "the spoken language, or give an English transcript."
                )
            segments, heard = self._whisper.transcribe(
                audio,
                language=language,
                task="translate" if translate else "transcribe",
                temperature=[0.0, 0.2, 0.4],
                word_timestamps=not translate,  # translated words do not line up with the sound
                condition_on_previous_text=False,  # it would carry a mistake forward
            )
            cues: list[Cue] = []
            for segment in segments:
                checkpoint()
                whole = Cue(start=segment.start, end=segment.end, text=segment.text.strip())
                cues.extend(_sentences(segment.words) if segment.words else [whole])
            return Transcript(language=heard.language, cues=cues)

        return await self._worker.run_model(self._model, work)

    @cached_property
    def _whisper(self) -> Any:
        from ctranslate2 import get_cuda_device_count
        from faster_whisper import WhisperModel

        folder = str(quantised_whisper(self._model))
        if get_cuda_device_count():
            try:
                model = WhisperModel(folder, device="cuda", compute_type="auto")
                # Its CUDA libraries are not torch's, and a missing one shows only on first use.
                model.detect_language(np.zeros(_SECOND, np.float32))
            except (RuntimeError, ValueError) as error:
                log.warning("Speech runs on the CPU, since the GPU failed (%s).", first_line(error))
            else:
                return model
        return WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=cores())


def _sentences(words: Iterable[Any]) -> Iterator[Cue]:
    """A segment may hold several sentences, and a step may start at any of them."""
    runs: list[list[Any]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last is None or word.start - last.end > _PAUSE or _ends_sentence(last.word, word.word):
            runs.append([])
        runs[-1].append(word)
    for run in runs:
        text = "".join(word.word for word in run).strip()
        unsure = [word.word.strip() for word in run if word.probability < _EVEN_ODDS]
        yield HeardCue(start=run[0].start, end=run[-1].end, text=text, unsure=unsure)


def _ends_sentence(word: str, following: str) -> bool:
    return word.endswith(_SENTENCE_ENDS) and not following[:1].isdigit()
