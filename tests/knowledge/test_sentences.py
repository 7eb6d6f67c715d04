import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepnote.knowledge.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Add 0.5 mL of acid.", "Stir."],
        ["Use a weak acid, e.g. Vinegar or approx. 5 g of citric acid.", "Stir."],
        ["Ask Dr. Lee about E. coli cultures.", "Seal the plates."],
        ["Burning gives CO2.", "Limewater turns milky."],
        ["Keep it at 25 °C.", "Read the scale."],
        ["Set the supply to 5 V.", "Connect the lamp."],
        ["Oranges hold vitamin C.", "Heat destroys it."],
        ["The flame test shows Ca.", "Clean the wire."],
        ["It was found by J. J. Thomson in 1897.", "See Fig. 2 for the tube."],
        ["It is sold in the U.S.", "The rules differ."],
        ["Never add conc. HCl to bleach!", "Why?", "It gives chlorine."],
        ["Dip the paper.", "pH 7 is neutral."],
        ["Wait for it to cool.", "10 minutes is enough."],
        ['The label says "Corrosive."', "Wear gloves."],
        ["1. Rinse the flask.", "2. Fill it."],
        ["Water boils.[1]", "Ice melts."],
        ["Do not\nadd water.", "Stir."],
    ],
)
def test_splits_at_sentence_ends_only(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_cjk_stops_need_no_space():
    assert split_sentences("加入0.5毫升。他说：“小心！”好吗？") == [
        "加入0.5毫升。",
        "他说：“小心！”",
        "好吗？",
    ]


def test_a_blank_line_ends_a_sentence():
    assert split_sentences("Acids\r\n\r\nthey burn") == ["Acids", "they burn"]


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet='aZ5 .!?。"\n)°', max_size=60) | st.text())
def test_sentences_are_the_text_in_order_less_the_space_between(text):
    rest = text
    for sentence in split_sentences(text):
        assert sentence
        assert rest.lstrip().startswith(sentence)
        rest = rest.lstrip().removeprefix(sentence)
    assert not rest.strip()
