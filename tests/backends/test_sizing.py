"""What is done to a request, and to a server's times, outside the exchange itself."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from stepnote.backends.sentence_times import timed
from stepnote.backends.sizing import with_fitted_images
from stepnote.document import Cue
from stepnote.pipeline.ports import Message

seeded = settings(derandomize=True, deadline=None, max_examples=80)


@seeded
@given(
    st.integers(1, 40),
    st.tuples(st.integers(1, 2000), st.integers(1, 600)),
    st.integers(1, 32),
    st.integers(64, 4096),
)
def test_images_fit_their_budget_and_keep_their_order(count, size, most, tokens):
    images = [Image.new("L", size, shade) for shade in range(count)]
    [message] = with_fitted_images([Message("user", "Look.", images)], most, tokens)
    shades = [image.getpixel((0, 0)) for image in message.images]
    patches = [max(1, round(i.width / 28)) * max(1, round(i.height / 28)) for i in message.images]
    assert 1 <= len(shades) <= most and shades == sorted(set(shades))
    assert sum(patches) <= tokens


def test_images_that_fit_are_left_alone():
    images = [Image.new("L", (512, 288), shade) for shade in range(2)]
    assert with_fitted_images([Message("user", "Look.", images)], 32, 2048)[0].images == images


def test_sentences_of_one_segment_part_at_the_pauses():
    segment = Cue(start=0, end=10, text="Rinse the flask well. Dry it. Weigh it on the balance.")
    cues = timed(segment, [(0.5, 2.5), (4, 4.8), (7, 9.2)])
    assert [(c.start, c.end, c.text) for c in cues] == [
        (0.5, 2.5, "Rinse the flask well."),
        (4, 4.8, "Dry it."),
        (7, 9.2, "Weigh it on the balance."),
    ]


@seeded
@given(
    st.lists(st.sampled_from(["Stir.", "Add 0.5 mL of acid.", "加水。", "and then"]), min_size=1),
    st.lists(st.floats(0, 12), unique=True, max_size=12),
)
def test_timing_loses_no_word_and_keeps_the_order(sentences, edges):
    edges.sort()
    segment = Cue(start=1, end=10, text=" ".join(sentences))
    cues = timed(segment, list(zip(edges[::2], edges[1::2], strict=False)))
    assert "".join("".join(cue.text for cue in cues).split()) == "".join(segment.text.split())
    assert all(1 <= cue.start <= cue.end <= 10 + 1e-6 for cue in cues)
    assert all(earlier.end <= later.start + 1e-6 for earlier, later in pairwise(cues))
