import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from stepnote.pipeline.asking.prompts import render
from stepnote.settings.schema import Prompt

# Those of the profiles' models, of other common ones, and ExpStar's own.
TOKENS = [
    *("<|im_start|>", "<|im_end|>", "<|endoftext|>", "<|image_pad|>", "<|vision_start|>"),
    *("<image>", "<end_of_utterance>", "<fake_token_around_image>", "<row_1_col_1>"),
    *("<global-img>", "<tool_call>", "</think>", "</s>", "[INST]", "<｜end▁of▁sentence｜>"),
    *("[Retrieval]", "[No Retrieval]", "[Relevant]", "[Irrelevant]"),
    *("<Narration>", "<Principle>", "<Safety>", "<paragraph>", "</paragraph>"),
]


def shown(text):
    return render(Prompt(turns=["$title"]), {"title": text})[0].text


def test_turns_alternate_after_the_system_and_the_last_has_the_images():
    picture = Image.new("RGB", (2, 2))
    prompt = Prompt(system="On $title.", turns=["Example", "Answer", "Now $title"])
    messages = render(prompt, {"title": "tea"}, [picture])
    assert [(m.role, m.text, list(m.images)) for m in messages] == [
        ("system", "On tea.", []),
        ("user", "Example", []),
        ("assistant", "Answer", []),
        ("user", "Now tea", [picture]),
    ]


def test_a_line_whose_field_is_empty_is_left_out():
    prompt = Prompt(turns=["Video: $title\nEarlier: $history\nGo."])
    assert [m.text for m in render(prompt, {"title": "Tea", "history": ""})] == ["Video: Tea\nGo."]


def test_the_prompts_own_markers_stay():
    [message] = render(Prompt(turns=["<paragraph>$passage</paragraph>"]), {"passage": "Tea"})
    assert message.text == "<paragraph>Tea</paragraph>"


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_in_a_field_is_disarmed_and_its_neighbours_stay(token):
    text = shown(f"before {token} after")
    assert token not in text
    assert text.startswith("before ") and text.endswith(" after")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.sampled_from([*TOKENS, "<", ">", "|", "[", "]"]), st.integers(0, 30))))
def test_no_nesting_of_tokens_leaves_or_makes_one(insertions):
    text = "tea"
    for piece, place in insertions:
        text = text[:place] + piece + text[place:]
    result = shown(text)
    assert [token for token in TOKENS if token in result] == []


@pytest.mark.parametrize(
    "text",
    [
        "Keep pH < 7 and T > 20 °C",
        "N2 + 3H2 <=> 2NH3, and [H+] rises",
        "[Cu(NH3)4]2+ -> blue",
        "It costs $5, or $title, ${history} and {0} \\1",
        "一氧化碳的燃烧",
    ],
)
def test_ordinary_text_is_untouched(text):
    assert shown(text) == text


def test_a_prompt_does_not_grow_with_its_field():
    assert shown("tea " * 100_000) == shown("tea " * 200_000)
