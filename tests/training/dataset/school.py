"""Tiny videos, a scripted labelling model and the `dataset` command, run in this process."""

import json
import re
from pathlib import Path

from stepnote.cli import main
from stepnote.training.dataset import prompts, read_examples
from tests.fakes.server import completion
from tests.media.clips import write_clip

# One a second, in a video of four.
LINES = ["Hello there.", "Pour 5 mL of the ass id.", "Do it slowly.", "Dry the bench."]
ACID = {
    "title": "Acid burns",
    "text": "Acid burns the skin.",
    "kind": "safety",
    "keywords": ["acid"],
}
HEAT = {
    "title": "Heat",
    "text": "Pouring acid gives out heat.",
    "kind": "principle",
    "keywords": ["acid"],
}
FILLERS = [
    {"title": f"Filler {n}", "text": f"Knot number {n} holds rope.", "kind": kind}
    for n, kind in enumerate(["safety", "principle"] * 5)
]
STAGES = {
    prompts.CORRECT: "correct",
    prompts.GROUP: "group",
    prompts.NOTES: "notes",
    prompts.SCORE: "score",
}


def group(first, last, text=None):
    if text is None:
        return {"first": first, "last": last, "kind": "chatter"}
    words = {"instruction": text, "procedure": f"{text[:-1]} with care."}
    return {"first": first, "last": last, "kind": "action"} | words


def usual_answer(stage, material):
    if stage == "correct":
        name = re.search(r"File name: (.*)", material)[1]
        about = {"subject": "chemistry", "discipline": "Science", "summary": "Acid is poured."}
        return {"title": f"Lesson {name}", "changed": {"2": "Pour 5 mL of the acid."}} | about
    if stage == "group":
        return {"groups": [group(1, 1), group(2, 3, "Pour 5 mL of acid."), group(4, 4, "Dry it.")]}
    if stage == "notes":
        pouring = {"step": 1, "principle": "It gives out heat.", "safety": "Acid burns."}
        return {"notes": [pouring, {"step": 2, "principle": "None.", "safety": None}]}
    titles = re.findall(r"(?m)^\d+\. ([^:]+):", material)
    return {"scores": [{"Acid burns": 5, "Heat": 3}.get(title, 2) for title in titles]}


class School:
    def __init__(self, server, base, capsys):
        self.server, self.base, self._capsys = server, base, capsys
        self.answers = {}  # by stage: a function of the material, to JSON, a text or a Response
        self.out = self.err = ""
        server.respond = self._respond

    def __call__(self, *arguments):
        status = main(["dataset", *map(str, arguments)])
        self.out, self.err = self._capsys.readouterr()
        return status

    @property
    def labeller(self):
        return ["--url", self.server.url, "--model", "tutor", "--kb", self.base]

    def build(self, *arguments, into="data"):
        return self("build", *(arguments or ["videos"]), "-o", into, *self.labeller)

    def asked(self, stage):
        """The conversation of each request of that stage."""
        chats = [request.body["messages"] for request in self.server.requests if request.is_chat]
        return [turns for turns in chats if STAGES[turns[0]["content"]] == stage]

    def _respond(self, request):
        if not request.is_chat:
            return None
        task, material = (turn["content"] for turn in request.body["messages"][:2])
        stage = STAGES[task]
        answer = self.answers.get(stage, lambda _: None)(material) or usual_answer(stage, material)
        if isinstance(answer, dict):
            return completion(json.dumps(answer))
        return completion(answer) if isinstance(answer, str) else answer


def film(name, lines=LINES, **options):
    """Videos of different names differ in content too."""
    path = Path(f"{name}.mp4")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_clip(path, **{"fps": 4, "sound_codec": None, "title": path.stem} | options)
    if lines:
        cues = (f"00:00:0{n},000 --> 00:00:0{n},900\n{line}\n" for n, line in enumerate(lines))
        path.with_suffix(".srt").write_text("\n".join(cues), encoding="utf-8")
    return path


def examples(*folders):
    return read_examples([Path(folder) for folder in folders or ["data"]])


def document_file(folder="data"):
    (path,) = Path(folder).glob("videos/*/*.steps.json")
    return path


def edit(path, change=lambda document: None, *, approved_at=None, to=None):
    document = json.loads(path.read_text(encoding="utf-8"))
    change(document)
    if approved_at:
        document["approval"] = {"by": "Ms Okafor", "at": f"{approved_at}T09:00:00Z"}
    Path(to or path).write_text(json.dumps(document), encoding="utf-8")
    return Path(to or path)


def correct_safety(document):
    document["steps"][0]["safety"]["text"] = "Wear goggles, since acid harms the eyes."
