import asyncio
import json
import re

import pytest

from stepnote.document import Cue
from stepnote.pipeline.ports import Reply
from stepnote.training.dataset.correcting import fragments_of
from stepnote.training.dataset.grouping import Group, check_groups
from stepnote.training.dataset.labeller import Labeller
from stepnote.training.dataset.labelling import label
from tests.training.dataset.school import STAGES, group, usual_answer


@pytest.mark.parametrize(
    ("spans", "fault"),
    [
        ([(2, 4)], "starts at fragment 2 in place of 1"),
        ([(1, 2), (4, 4)], "starts at fragment 4 in place of 3"),
        ([(1, 2), (2, 4)], "starts at fragment 2 in place of 3"),
        ([(3, 4), (1, 2)], "starts at fragment 3 in place of 1"),
        ([(1, 2), (3, 2), (3, 4)], "cannot end at 2"),
        ([(1, 5)], "cannot end at 5"),
        ([(1, 3)], "fragment 4 is in no group"),
        ([], "fragment 1 is in no group"),
    ],
)
def test_each_fragment_must_be_used_once_and_in_order(spans, fault):
    with pytest.raises(ValueError, match=fault):
        check_groups([Group(**group(first, last, "Stir.")) for first, last in spans], 1, 4)


def test_a_step_needs_words():
    with pytest.raises(ValueError, match="needs both"):
        check_groups([Group(first=1, last=1, kind="action", instruction=" ")], 1, 1)


def test_cues_that_overlap_or_lie_outside_the_video_become_spans_apart():
    times = [(3, 9, "c"), (0, 5, "a"), (0, 0, "b"), (8, 12, "d"), (10, 11, "late")]
    fragments = fragments_of([Cue(start=s, end=e, text=text) for s, e, text in times], 10)
    assert [(f.start, f.end, f.text) for f in fragments] == [
        (0, 3, "a b"),
        (3, 8, "c"),
        (8, 10, "d"),
    ]


class InSevens:
    """Its steps are seven fragments long, wherever a request lets them be."""

    def __init__(self):
        self.longest = 0

    async def write(self, messages, **options):
        stage, material = STAGES[messages[0].text], messages[1].text
        shown = [int(number) for number in re.findall(r"(?m)^(\d+)\. ", material)]
        self.longest = max(self.longest, len(shown))
        if stage == "group":
            answer = {"groups": [group(n, min(n + 6, shown[-1]), "Stir.") for n in shown[::7]]}
        elif stage == "notes":
            answer = {"notes": [{"step": n, "safety": f"Note {n}."} for n in shown]}
        else:
            answer = usual_answer(stage, material) | {"changed": {shown[-1]: "Changed."}}
        return Reply(json.dumps(answer), finished=True)


def test_a_long_video_goes_in_parts_and_no_step_is_cut_between_two(tmp_path):
    chat, cues = InSevens(), [Cue(start=n, end=n + 1, text="Stir.") for n in range(252)]
    document, _ = asyncio.run(label(Labeller(chat, "m", tmp_path), "long", cues, "en", 252))
    assert chat.longest == 100
    assert [(s.start, s.end) for s in document.steps] == [(n, n + 7) for n in range(0, 252, 7)]
    assert [step.safety.text for step in document.steps] == [f"Note {n}." for n in range(1, 37)]
    assert [c.end for c in document.transcript.cues if c.text == "Changed."] == [100, 200, 252]
