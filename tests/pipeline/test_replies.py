import asyncio
from importlib.resources import files

import pytest

from stepnote.errors import ModelError
from stepnote.pipeline.asking.replies import ask, loops, odds_of_yes
from stepnote.pipeline.ports import BadReply, Reply
from stepnote.settings.schema import WritePrompt
from tests.fakes.ports import make_settings, shipped_settings

PROMPTS = make_settings().prompts
PROFILES = [path.stem for path in (files("stepnote") / "profiles").glob("*.toml")]


class InTurn:
    """Gives each answer once, and the last for ever."""

    def __init__(self, *answers):
        self._answers = answers
        self.options = []

    async def write(self, messages, **options):
        answer = self._next(options)
        return answer if isinstance(answer, Reply) else Reply(answer, finished=True)

    async def choose(self, messages, options):
        return self._next(options)

    def _next(self, options):
        answer = self._answers[min(len(self.options), len(self._answers) - 1)]
        self.options.append(options)
        if isinstance(answer, Exception):
            raise answer
        return answer


def written(chat, prompt=PROMPTS.heading):
    return asyncio.run(ask(chat, prompt, dict.fromkeys(prompt.placeholders(), "tea")))


UNUSABLE = {
    "empty": "",
    "wrong form": "Stir the tea.",
    "words before the form": "Sure! OK Stir the tea.",
    "cut off": Reply("OK Stir the", finished=False),
    "looping": "OK Stir " + "the tea and " * 9,
    "special token": "OK Stir the tea.<|im_end|>",
    "marker": "OK Stir the tea. [Retrieval]",
    "thinking": "OK <think>hmm</think> Stir the tea.",
    "terminal escape": "OK Stir \x1b[2J the tea.",
    "broken character": "OK Stir the t\ufffd.",
    "lone surrogate": "OK Stir the t\ud83d.",
    "failed request": BadReply("status 500"),
}


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_is_asked_for_again(reply):
    assert written(InTurn(reply, "OK Stir the tea.")) == {"text": "Stir the tea."}


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_attempts_run_out_and_the_error_does_not_repeat_the_reply(reply):
    chat = InTurn(reply)
    with pytest.raises(BadReply) as caught:
        written(chat)
    assert 2 <= len(chat.options) <= 4
    assert "Stir" not in str(caught.value)


def test_the_first_attempt_is_greedy_and_the_others_sample_repeatably():
    chats = [InTurn(""), InTurn("")]
    for chat in chats:
        with pytest.raises(BadReply):
            written(chat)
    first, *later = chats[0].options
    assert first["temperature"] == 0
    assert all(options["temperature"] > 0 for options in later)
    assert len({options["seed"] for options in later}) == len(later)
    assert chats[0].options == chats[1].options


def test_a_model_that_is_gone_is_not_asked_again():
    chat = InTurn(ModelError("The server is down."), "OK Stir the tea.")
    with pytest.raises(ModelError, match="down"):
        written(chat)
    assert len(chat.options) == 1


def test_a_good_reply_is_asked_for_once_and_put_on_one_line():
    chat = InTurn("\n OK Heat to  <100 °C,\r\nuntil pH > 7. \n")
    assert written(chat) == {"text": "Heat to <100 °C, until pH > 7."}
    assert len(chat.options) == 1


def test_a_choice_gives_the_odds_of_the_yes_marker_and_is_retried_too():
    chat = InTurn(BadReply("neither"), [0.8, 0.2])
    fields = dict.fromkeys(PROMPTS.retrieve.placeholders(), "tea")
    assert asyncio.run(odds_of_yes(chat, PROMPTS.retrieve, fields)) == 0.8
    assert chat.options == [["[Retrieval]", "[No Retrieval]"]] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Stir stir stir stir stir stir",
        "cup, table, cup, table, cup, table, cup, table",
        "Pour the tea. " * 3,
        "A person is pouring hot tea into a cup. " * 2,
        "Stirrrrrrrrrrrrrrrr",
        "把水倒进烧杯" * 8,
    ],
    ids=["word", "pair", "phrase", "sentence", "letter", "script without spaces"],
)
def test_loops(text):
    assert loops(text)


@pytest.mark.parametrize(
    "text",
    [
        "Push, push, push.",
        "Add 5 mL to the first tube, 5 mL to the second tube and 5 mL to the third tube.",
        "Dilute it 1 to 10000000000.",
        "The chain is CH3CH2CH2CH2CH2CH2CH3.",
        "2H2 + O2 → 2H2O",
        "把水倒进烧杯，再把水倒进试管。",
    ],
)
def test_ordinary_repetition_is_no_loop(text):
    assert not loops(text)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("junk", ["", " \n", '{"error": "overloaded"}', "<|endoftext|>"])
def test_no_shipped_reply_pattern_takes_junk_for_an_answer(profile, junk):
    accepted = []
    for name, prompt in shipped_settings(profile).prompts:
        if name == "aggregate":  # its reply is JSON, which a schema judges
            continue
        try:
            if isinstance(prompt, WritePrompt) and any(written(InTurn(junk), prompt).values()):
                accepted.append(name)
        except BadReply:
            pass
    assert accepted == []
