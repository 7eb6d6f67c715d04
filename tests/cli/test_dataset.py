import json
import os

from tests.media.clips import write_clip


def test_a_title_that_the_locale_cannot_spell_names_the_same_files(stepnote):
    write_clip(stepnote.folder / os.fsdecode("Crème_step_1.mp4".encode()), sound_codec=None)
    messages = [
        {"role": "user", "content": '<video>A lesson titled "Crème".'},
        {"role": "assistant", "content": "<Narration>\nWhisk the cream"},
    ]
    stepnote.write("rows.jsonl", json.dumps({"messages": messages, "videos": ["Crème_step_1.mp4"]}))
    for arguments in (("import", "rows.jsonl", "-o", "data"), ("export", "data", "-o", "out")):
        result = stepnote("dataset", *arguments)
        assert result.returncode == 0, result.stderr
    [clip] = json.loads(stepnote.read("out/train-plain-sft.jsonl"))["videos"]
    assert clip.endswith("/Crème_step_1.mp4")
    assert (stepnote.folder / "out" / os.fsdecode(clip.encode())).is_file()
