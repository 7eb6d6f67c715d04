"""Checks the development set's sources. A failure gives names and numbers, never frozen text."""

import re
from collections import Counter

import pytest

from samples.devset import bench, camera, lettering, reference, sound, speech
from samples.devset.source import FOLDER, SPLITS, checksum, load, paths
from samples.devset.timeline import lay_out, sentences

NUMBERS = {
    0.5: "half",
    1: "one",
    2: "two",
    3: "three",
    5: "five",
    6: "six",
}
# A unit that is not here is spoken as it is written. These are regular expressions.
UNITS = {
    "°": "degree",
    "°C": "degrees celsius",
    "Ω": "ohm",
    "×": "times",
    "cm": "centimet",
    "g": "gram",
    "h": "hour",
    "L": "lit(re|er)",
    "mg": "milligram",
    "dL": "decilit",
    "m": "met(re|er)",
    "min": "minute",
    "mL": "millilit",
    "mm": "millimet",
    "mol/L": "molar",
    "s": "second",
    "tbsp": "tablespoon",
    "tsp": "teaspoon",
    "V": "volt",
}

SOURCES = {path: load(path) for split in SPLITS for path in paths(split)}
every_source = pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)


def check(path, holds):
    failing = [n for n, part in enumerate(SOURCES[path].parts, 1) if not holds(part)]
    if failing:
        pytest.fail(f"{path.name}: parts {failing}", pytrace=False)


def found(pattern, text):
    return re.search(pattern, text, re.IGNORECASE) is not None


def has_number(value, text):
    spelt = NUMBERS.get(value, value)
    return found(rf"(?<![\w.])({re.escape(str(value))}|{spelt})(?!\.?\d|[a-z])", text)


def has_unit(unit, text):
    def spoken(piece):
        # A compound symbol is known by its first unit, and a noun by its stem.
        return UNITS.get(piece) or UNITS.get(piece[:2]) or piece.removesuffix("y")

    pieces = [unit] if unit in UNITS else filter(None, (unit or "").split("/"))
    return all(found(rf"\b({spoken(piece)}|{piece}\b)", text) for piece in pieces)


def estimated_timeline(source):
    return lay_out(source, lambda sentence: len(sentence) / 16)


@every_source
def test_settings_are_ones_the_builder_knows(path):
    source = SOURCES[path]
    known = [
        source.camera in ("cuts", "continuous"),
        source.noise in sound.NOISES or not (source.noise or source.voice),
        source.voice.name in speech.VOICES
        if source.voice
        else source.lettering in lettering.STYLES,
        5 <= len(source.steps) <= 9,
    ]
    assert all(known)
    check(path, lambda part: not (part.caption if source.voice else part.say))


@every_source
def test_steps_are_short_labelled_and_drawn(path):
    def complete(step):
        return (
            len(step.text.split()) <= 20
            and len(sentences(step.text)) == 1
            and step.kind in ("action", "observation")
            and step.hazardous in (True, False, "arguable")
            and (step.safety or step.hazardous is not True)
            and bench.action(step.show)
        )

    check(path, lambda part: not part.text or complete(part))


@every_source
def test_each_quantity_is_narrated_and_kept(path):
    check(
        path,
        lambda part: all(
            has_number(quantity.value, part.words)
            and has_unit(quantity.unit, part.words)
            and has_number(quantity.value, part.text)
            for quantity in part.quantities
        ),
    )


@every_source
def test_no_figure_in_a_step_is_missing_from_its_quantities(path):
    check(
        path,
        lambda part: (
            {float(figure) for figure in re.findall(r"(?<![\w.])\d+(?:\.\d+)?", part.text)}
            <= {quantity.value for quantity in part.quantities}
        ),
    )


@every_source
def test_each_forbidden_order_points_at_one_sentence(path):
    check(
        path,
        lambda part: all(
            sum(never.at in sentence for sentence in sentences(part.words)) == 1
            for never in part.never
        ),
    )


@every_source
def test_reference_steps_are_in_order_and_cuts_do_not_give_them_away(path):
    source = SOURCES[path]
    timeline = estimated_timeline(source)
    steps = reference.reference(source, timeline)["steps"]
    times = [step[edge] for step in steps for edge in ("start", "end")]
    assert times == sorted(times)
    starts_on_cuts = set(times[::2]) & {round(cut, 2) for cut in camera.cuts(source, timeline)}
    count = len(steps)
    assert len(starts_on_cuts) < count - 1


def test_a_third_is_frozen_evenly():
    sources = list(SOURCES.values())
    narrated = [source for source in sources if source.voice]
    splits = Counter(source.split for source in narrated)
    silent = Counter(source.split for source in sources if not source.voice)
    untitled = Counter(source.split for source in sources if source.title is None)
    disciplines = Counter(source.discipline for source in narrated)
    frozen = sorted(Counter(s.discipline for s in narrated if s.split == "frozen").values())
    assert splits == {"tuning": 16, "frozen": 8}
    assert silent == {"tuning": 3, "frozen": 1}
    assert untitled == {"tuning": 1, "frozen": 1}
    assert disciplines == {"science": 8, "healthcare": 8, "engineering": 8}
    assert frozen == [2, 3, 3]


def test_the_frozen_sources_are_unchanged():
    assert [path.stem for path in paths("frozen")] == [f"frozen-{n:02}" for n in range(1, 10)]
    assert checksum(paths("frozen")) == (FOLDER / "frozen.sha256").read_text().strip()
