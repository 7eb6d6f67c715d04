"""DynaStride against traces of the paper's Algorithm 1, worked out before the code was read.

The paper's parameters: windows of K = 10, base stride 10, growth 1.5, cap 30, threshold 0.5.
Each repeat in a row moves on by 15, then 22 (22.5 cut to whole frames), then 30 (33 capped).
"""

import asyncio
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepnote.pipeline import dynastride
from stepnote.pipeline.ports import BadReply
from tests.fakes.ports import FakeChat, FakeEmbedder, FakeFootage, make_settings, second_shown

PAPER = {"size": 10, "base_stride": 10, "max_stride": 30, "growth": 1.5, "similarity": 0.5}
KEPT, SKIPPED = True, False


def turned(degrees):
    return [math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0, 0]


VECTORS = {
    "A": [1, 0, 0, 0],
    "B": [0, 1, 0, 0],
    "C": [0, 0, 1, 0],
    "D": [0, 0, 0, 1],
    "borderline": [0.5, 0.5, 0.5, 0.5],  # its cosine with A is 0.5, exactly so in floating point
    "under": turned(60.01),  # its cosine with A is 0.4998
    "nearby": turned(40),
    "far": turned(80),
    "beyond": turned(120),
    "furthest": turned(160),
}

# The number of sampled frames, then for each window: its subcaption, first frame, length and fate.
TRACES = {
    "nothing repeats, and the last window is short": (
        35,
        [
            ("A", 0, 10, KEPT),  # the first has nothing to be compared with
            ("B", 10, 10, KEPT),
            ("C", 20, 10, KEPT),
            ("D", 30, 5, KEPT),  # frames 30 to 34; t = 40 ends it
        ],
    ),
    "the stride grows to its cap": (
        140,
        [
            ("A", 0, 10, KEPT),  # s = 10
            ("A", 10, 10, SKIPPED),  # s = 15
            ("A", 25, 10, SKIPPED),  # s = 22
            ("A", 47, 10, SKIPPED),  # s = min(33, 30)
            ("A", 77, 10, SKIPPED),  # s = min(45, 30)
            ("A", 107, 10, SKIPPED),  # s = 30
            ("A", 137, 3, SKIPPED),  # t = 167 ends it
        ],
    ),
    "something new resets the stride": (
        100,
        [
            ("A", 0, 10, KEPT),  # s = 10
            ("A", 10, 10, SKIPPED),  # s = 15
            ("A", 25, 10, SKIPPED),  # s = 22
            ("B", 47, 10, KEPT),  # s = 10
            ("B", 57, 10, SKIPPED),  # s = 15: it grows from the base again
            ("C", 72, 10, KEPT),  # s = 10
            ("D", 82, 10, KEPT),  # s = 10
            ("D", 92, 8, SKIPPED),  # t = 107 ends it
        ],
    ),
    "a window is compared with the last retained, not the last seen": (
        60,
        [
            ("A", 0, 10, KEPT),
            ("nearby", 10, 10, SKIPPED),  # cos 40 = 0.77; s = 15
            ("far", 25, 10, KEPT),  # cos 80 = 0.17 with A, though 0.77 with the last seen
            ("beyond", 35, 10, SKIPPED),  # cos (120 - 80) = 0.77; s = 15
            ("furthest", 50, 10, KEPT),  # cos (160 - 80) = 0.17; t = 60 ends it
        ],
    ),
    "and with no retained window but the last": (
        30,
        [("A", 0, 10, KEPT), ("B", 10, 10, KEPT), ("A", 20, 10, KEPT)],
    ),
    "exactly at the threshold is a repeat": (
        30,
        [("A", 0, 10, KEPT), ("borderline", 10, 10, SKIPPED), ("B", 25, 5, KEPT)],
    ),
    "just under the threshold is new": (
        30,
        [("A", 0, 10, KEPT), ("under", 10, 10, KEPT), ("C", 20, 10, KEPT)],
    ),
    "a long stride can pass the last frames by": (
        25,
        [("A", 0, 10, KEPT), ("A", 10, 10, SKIPPED)],  # t = 25 is not under 25
    ),
    "a scene shorter than a window": (4, [("A", 0, 4, KEPT)]),
    "a scene of exactly one window": (10, [("A", 0, 10, KEPT)]),
}


def select(frames, subcaptions, vectors=VECTORS):
    """The windows, and the frames that the model was shown for each."""
    shown, replies = [], iter(subcaptions)

    async def describe(times):
        shown.append(list(times))
        if (reply := next(replies)) is None:
            raise BadReply("unusable")
        return reply

    parameters = make_settings(windows=PAPER).windows
    work = dynastride.select_windows(range(frames), describe, FakeEmbedder(vectors), parameters)
    return asyncio.run(work), shown


@pytest.mark.parametrize(("frames", "trace"), TRACES.values(), ids=TRACES)
def test_algorithm_1(frames, trace):
    windows, shown = select(frames, [row[0] for row in trace])
    assert [(w.subcaption, w.first, w.kept) for w in windows] == [(c, t, k) for c, t, _, k in trace]
    assert shown == [list(range(first, first + length)) for _, first, length, _ in trace]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 200), st.lists(st.sampled_from(sorted(VECTORS)), min_size=20, max_size=20))
def test_any_scene_is_walked_as_the_pseudocode_walks_it(frames, subcaptions):
    expected, previous, s, t = [], None, 10, 0
    while t < frames:
        vector = VECTORS[subcaptions[len(expected)]]
        cosine = previous and sum(a * b for a, b in zip(vector, previous, strict=True))
        repeat = previous is not None and cosine >= 0.5
        previous, s = (previous, min(1.5 * s, 30)) if repeat else (vector, 10)
        expected.append((t, not repeat))
        t += max(1, int(s))
    assert [(w.first, w.kept) for w in select(frames, subcaptions)[0]] == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Pouring the water | jug", "Stirring the water | jug"),
        ("Pouring 5 mL of water | jug", "Pouring 50 mL of water | jug"),
        ("The lamp is lit | lamp", "The lamp is not lit | lamp"),
    ],
)
def test_a_new_action_number_or_negation_is_no_repeat_however_similar(first, second):
    windows, _ = select(30, [first, second, second], dict.fromkeys([first, second], VECTORS["A"]))
    assert [window.kept for window in windows] == [KEPT, KEPT, SKIPPED]


def test_a_failed_window_is_not_retained_and_the_walk_goes_on():
    windows, _ = select(40, [None, "A", None, "A"])
    assert [(w.first, w.subcaption, w.kept) for w in windows] == [
        (0, None, SKIPPED),
        (10, "A", KEPT),
        (20, None, SKIPPED),
        (30, "A", SKIPPED),
    ]


def test_sampling_by_frames_takes_the_decoded_frames_of_the_step():
    # At 30 frames a second and M = 10, the decoder has kept three a second.
    parameters = make_settings(windows=PAPER | {"every_frames": 10}).windows
    times = dynastride.sample_times(FakeFootage(10, fps=3), 2, 4, parameters, 100)
    assert [round(time * 30) for time in times] == [60, 70, 80, 90, 100, 110]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(0, 500), st.floats(0.01, 500), st.sampled_from([0, 10]), st.integers(1, 5))
def test_samples_lie_in_their_step_and_do_not_grow_with_it(start, length, every_frames, most):
    parameters = make_settings(windows=PAPER | {"every_frames": every_frames}).windows
    times = dynastride.sample_times(FakeFootage(1000), start, start + length, parameters, most)
    assert 1 <= len(times) <= most * 10
    assert times == sorted(set(times))
    assert start <= times[0] <= times[-1] < start + length


def describe(chat, seconds, **windows):
    chosen = make_settings(windows=windows)
    frames = [FakeFootage(60).frame(second) for second in seconds]
    return asyncio.run(dynastride.subcaption(chat, frames, "Tea", chosen.windows, chosen.prompts))


@pytest.mark.parametrize("count", [10, 3])
def test_a_strip_is_one_image_of_the_frames_from_left_to_right(count):
    chat = FakeChat()
    describe(chat, range(count), layout="strip", frame_side=384)
    [strip] = chat.questions[0].images
    assert strip.size == (count * 384, 384)  # H x (|W| * W)
    assert [strip.getpixel((384 * i + 192, 192))[0] for i in range(count)] == list(range(count))


def test_separate_frames_are_shown_in_order():
    chat = FakeChat()
    describe(chat, [3, 5], layout="separate")
    assert [second_shown(image) for image in chat.questions[0].images] == [3, 5]


def test_a_subcaption_is_the_action_a_bar_and_the_objects():
    chat = FakeChat(subcaption="OK Pouring tea. | pot, cup and pot.")
    assert describe(chat, [0]) == "Pouring tea | pot, cup"
    assert len(chat.questions) == 1
