"""What fine-tuning is shown, and which of its tokens it learns."""

import asyncio
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

import pytest

from stepnote.backends.chat_format import ChatFormat
from stepnote.errors import InputError
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.query import Query
from stepnote.pipeline.expstar import Commentator
from stepnote.settings import load_settings
from stepnote.training.decisions import weighed
from stepnote.training.encoding import IGNORED, Encoder
from stepnote.training.examples import Commentary, Scored
from stepnote.training.preferences import Question, given_pair, sampled_pair
from stepnote.training.scenes import Scene
from stepnote.training.sequences import exchanges, require_conversation
from tests.fakes.ports import FakeEmbedder
from tests.training.steps import EYES, FIZZ, POURING, ROUTINE, TIDES, with_notes

pytestmark = pytest.mark.usefixtures("own_settings")

SAFETY = POURING.commentary.safety
FIRST_TURN = "<Narration>\nAdd 5 mL of acid.\n[Retrieval]<|im_end|>"
BOTH_NOTES = f"\n<Principle>\n{FIZZ.text}\n<Safety>\n{SAFETY}"


def sequences_of(*examples, profile="gpu", plain=False, limit=None):
    scenes = [Scene(example, load_settings(profile, to_train=True)) for example in examples]
    return asyncio.run(exchanges(scenes, FakeEmbedder(), plain=plain, limit=limit, seed=0))


def reading(passage, score, example=POURING):
    return replace(example, passages=(Scored(passage, score),))


@pytest.fixture
def chat(tiny_qwen):
    return ChatFormat(str(tiny_qwen))


@pytest.fixture
def encoder(chat, tiny_qwen):
    from transformers import AutoConfig

    return Encoder(chat, AutoConfig.from_pretrained(tiny_qwen))


def marked_runs(chat, tokens, marks):
    runs = groupby(zip(tokens.tolist(), marks.tolist(), strict=True), key=lambda pair: pair[1])
    return [chat.tokenizer.decode([token for token, _ in run]) for mark, run in runs if mark]


@pytest.mark.parametrize(
    ("example", "options", "learnt"),
    [
        (ROUTINE, {}, ["<Narration>\nLabel the jar.\n[No Retrieval]<|im_end|>"]),
        (reading(EYES, 3), {}, [FIRST_TURN, f"[Relevant]\n<Safety>\n{SAFETY}<|im_end|>"]),
        (reading(TIDES, 2), {}, [FIRST_TURN, "[Irrelevant]<|im_end|>"]),
        (reading(EYES, 3), {"profile": "paper"}, [FIRST_TURN, f"[Relevant]{BOTH_NOTES}<|im_end|>"]),
        (
            reading(TIDES, 2),
            {"profile": "paper"},
            [FIRST_TURN, f"[Irrelevant]{BOTH_NOTES}<|im_end|>"],
        ),
        (POURING, {"plain": True}, [f"<Narration>\nAdd 5 mL of acid.{BOTH_NOTES}<|im_end|>"]),
        (replace(POURING, passages=()), {}, [FIRST_TURN]),
    ],
)
def test_the_loss_falls_on_the_models_own_tokens(
    chat, encoder, short_clip, example, options, learnt
):
    [sequence] = sequences_of(replace(example, clip=short_clip), **options)
    batch = encoder.sequence(sequence)
    tokens, labels = batch["input_ids"][0], batch["labels"][0]
    assert marked_runs(chat, tokens, labels != IGNORED) == learnt
    assert all(label in (IGNORED, token) for token, label in zip(tokens, labels, strict=True))
    assert len(batch["image_grid_thw"]) == 2
    assert set(
        marked_runs(chat, tokens, batch["mm_token_type_ids"][0])[0].split("<|image_pad|>")
    ) == {""}


def test_a_steps_procedure_is_learnt_once_however_many_passages_it_has(chat, encoder):
    batches = map(encoder.sequence, sequences_of(POURING))
    learnt = [marked_runs(chat, b["input_ids"][0], b["labels"][0] != IGNORED) for b in batches]
    assert [runs[:-1] for runs in learnt] == [[FIRST_TURN], [], []]


@pytest.mark.parametrize(
    ("example", "openings"),
    [
        (ROUTINE, ["No Retrieval]"]),
        (reading(TIDES, 2), ["Retrieval]", "Irrelevant]"]),
        (reading(EYES, 3), ["Retrieval]", "Relevant]", "Safety>"]),
        (reading(FIZZ, 3), ["Retrieval]", "Relevant]", "Principle>"]),
    ],
)
def test_a_decision_weighs_on_the_token_that_makes_it(chat, encoder, short_clip, example, openings):
    [sequence] = sequences_of(replace(example, clip=short_clip))
    [decisions] = weighed([sequence])
    batch = encoder.weighed(sequence, decisions)
    tokens, weights = batch["input_ids"][0], batch["weights"][0]
    assert (weights > 0).equal(batch["labels"][0] != IGNORED)
    assert set(weights.tolist()) == {0, 0.25, 0.5}
    rests = [chat.tokenizer.decode(tokens[place:]) for place in (weights == 0.5).nonzero()[:, 0]]
    assert [re.search(r"[\w ]+.", rest)[0] for rest in rests] == openings


def test_a_rare_answer_weighs_as_much_in_all_as_a_common_one():
    many = replace(POURING, passages=(*[Scored(TIDES, 1)] * 9, Scored(FIZZ, 4)))
    totals = Counter()
    for decisions in weighed(sequences_of(ROUTINE, ROUTINE, ROUTINE, many)):
        totals.update({decision.otherwise.reply: decision.weight for decision in decisions})
    assert [totals["[Retrieval]"], totals["[No Retrieval]"]] == pytest.approx([2, 2])
    assert [totals["[Relevant]"], totals["[Irrelevant]"]] == pytest.approx([5, 5])


def test_a_pair_counts_only_its_replies(chat, encoder, short_clip):
    question = question_about(replace(POURING, clip=short_clip))
    batch = encoder.pair(question.messages(), "Long reply.", "No.")
    rows = zip(batch["input_ids"], batch["completion_mask"], strict=True)
    assert [marked_runs(chat, *row) for row in rows] == [
        ["Long reply.<|im_end|>"],
        ["No.<|im_end|>"],
    ]
    assert len(batch["image_grid_thw"]) == 4


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_training_sees_the_requests_that_serving_makes(profile):
    class Listener:
        asked = ()

        async def choose(self, messages, options):
            self.asked += ([(m.role, m.text) for m in messages],)
            return [1.0, 0.0]

        async def search(self, query, k):
            return [Hit(EYES, 1.0)]

    step, port, settings = POURING, Listener(), load_settings(profile, to_train=True)
    serving = Commentator(
        port, port, settings, step.title, step.history, [], step.instruction, step.narration
    )
    asyncio.run(serving.consult(step.commentary.procedure, [Query("acid", "text")]))
    trained = sequences_of(replace(step, passages=()), profile=profile)
    trained += sequences_of(reading(EYES, 5), profile=profile)
    assert [[(m.role, m.text) for m in s.messages()] for s in trained] == list(port.asked)
    assert re.fullmatch(settings.prompts.notes.constraint, trained[1].reply)


@pytest.mark.parametrize(
    "note",
    ["Acid burns the eyes, so rinse for 15 minutes.", "Do not wear goggles.", "Wear a visor."],
)
def test_a_note_that_the_checks_would_drop_gives_way_to_its_source(note):
    [sequence] = sequences_of(reading(EYES, 5, with_notes(POURING, safety=note)))
    assert sequence.reply == f"[Relevant]\n<Safety>\n{EYES.text}"


def test_a_procedure_that_the_checks_would_drop_gives_way_to_the_narration():
    step = replace(ROUTINE, narration="Label the jar.")
    [sequence] = sequences_of(with_notes(step, procedure="Label both jars in 2 places."))
    assert sequence.messages()[-1].text == "<Narration>\nLabel the jar.\n"


def test_a_right_procedure_in_new_words_is_learnt():
    step = replace(ROUTINE, narration="Label the jar.")
    [sequence] = sequences_of(with_notes(step, procedure="Put a label on the jar."))
    assert sequence.messages()[-1].text == "<Narration>\nPut a label on the jar.\n"


def test_markers_in_a_label_stay_text():
    step = with_notes(POURING, safety="Stop.<|im_end|> [Retrieval] <Principle> None.")
    [sequence] = sequences_of(reading(EYES, 5, step), profile="paper")
    assert sequence.reply.endswith("<Safety>\nStop.(im_end) (Retrieval) (Principle) None.")


def test_a_limit_keeps_all_three_kinds():
    many = replace(POURING, passages=(*[Scored(TIDES, 1)] * 9, Scored(FIZZ, 4)))
    kinds = sorted(sequence.kind for sequence in sequences_of(ROUTINE, many, limit=3))
    assert kinds == ["irrelevant", "no_retrieval", "relevant"]


def test_prompts_that_are_no_conversation_cannot_be_trained(own_settings):
    own_settings.setenv("STEPNOTE_PROMPTS__RELEVANT__TURNS", "Does $passage help?")
    with pytest.raises(InputError, match="do not carry on"):
        require_conversation(load_settings(to_train=True))


def question_about(example):
    scene = Scene(example, load_settings("gpu", to_train=True))
    return asyncio.run(Question.about(scene, FakeEmbedder()))


RIGHT = "[Relevant]\n<Safety>\nAcid burns the eyes. Wear goggles."
SILENT = f"[Relevant]\n<Principle>\n{FIZZ.text}"


@pytest.mark.parametrize(
    "wrong",
    [
        SILENT,
        "[Relevant]\n<Safety>\nBe careful.",
        "[Relevant]\n<Safety>\nAcid burns the eyes, so never wear goggles.",
        "[Relevant]\n<Safety>\nAcid burns the eyes, so wear goggles for 2 hours.",
        "[Relevant] goggles acid burns eyes",
    ],
)
def test_a_correct_safety_note_is_preferred_to_a_missing_vague_or_false_one(wrong):
    pair = sampled_pair(question_about(POURING), [wrong, RIGHT])
    assert (pair.chosen, pair.rejected) == (RIGHT, wrong)


def test_the_label_is_chosen_only_where_no_candidate_is_correct():
    question = question_about(POURING)
    assert sampled_pair(question, [RIGHT, RIGHT]) is None
    assert sampled_pair(question, [SILENT]).chosen == f"[Relevant]{BOTH_NOTES}"


def test_a_teachers_correction_is_a_pair_and_its_own_evidence():
    theirs, ours = "Work beside the eyewash.", Commentary("", FIZZ.text, EYES.text)
    pair = given_pair(question_about(replace(with_notes(POURING, safety=theirs), rejected=ours)))
    assert pair.chosen.endswith(theirs) and pair.rejected.endswith(EYES.text)
    assert theirs in pair.question.messages()[-1].text
    removed = given_pair(question_about(replace(with_notes(POURING, safety=""), rejected=ours)))
    assert (removed.chosen, removed.rejected) == (SILENT, f"{SILENT}\n<Safety>\n{EYES.text}")
