import shutil
from pathlib import Path

from stepnote.training.dataset.split import Split, id_from_name, video_id
from tests.training.dataset.school import document_file, edit, examples, film


def sides(*folders):
    """The videos to train on, and those held out."""
    found = examples(*folders)
    return [{e.video for e in found if e.is_held_out == side} for side in (False, True)]


def test_no_video_is_in_both_splits(school):
    first, second, third = (film(f"videos/{name}") for name in ("a", "b", "c"))
    Path("exam").mkdir()
    shutil.copy(second, "exam/renamed.mp4")  # the same video, with its subtitles left behind
    assert school.build("videos", "--held-out", "exam") == 0
    assert sides() == [{video_id(first), video_id(third)}, {video_id(second)}]
    assert len(examples()) == 6

    # Another dataset holds the first video out, and trains on the second.
    assert school.build(second, "--held-out", first, into="other") == 0
    expected = [{video_id(third)}, {video_id(first), video_id(second)}]
    assert sides("data", "other") == sides("other", "data") == expected
    assert len(examples("data", "other")) == 6

    # An export keeps its videos' identity, so importing it cannot bring one back to training.
    assert school("export", "other", "-o", "rows") == 0
    assert school("import", "rows/train-plain-sft.jsonl", "-o", "copy") == 0
    assert {e.video for e in examples("copy")} == {video_id(second)}
    assert sides("copy", "data")[1] == {video_id(second)}


def test_a_video_keeps_its_side_until_it_is_named(school):
    first, second = film("videos/a"), film("videos/b")
    school.build(first, "--held-out", second)
    film("videos/c")
    school.build()
    training, held_out = sides()
    assert video_id(first) in training and video_id(second) in held_out
    school.build("videos", "--held-out", first)
    assert sides()[1] >= {video_id(first), video_id(second)}
    assert len(school.asked("group")) == 3


def test_approval_does_not_bring_a_video_back_to_training(school):
    video = film("videos/a")
    school.build(video, "--held-out", video)
    approved = edit(document_file(), approved_at="2026-01-05", to="approved.json")
    for given in (video, document_file().with_name("video.mp4")):
        assert school("add", approved, "--video", given, "-o", "data") == 0
        assert sides() == [set(), {video_id(video)}]


def test_about_a_tenth_is_drawn_and_none_when_some_are_named():
    videos = [id_from_name(str(number)) for number in range(2000)]
    drawn = [video for video in videos if Split().holds_out(video)]
    assert 160 < len(drawn) < 240
    assert not Split().holds_out(drawn[0], earlier=False)
    assert [video for video in videos if Split({videos[0]}).holds_out(video)] == [videos[0]]
