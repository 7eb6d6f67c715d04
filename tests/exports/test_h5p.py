import io
import json
import tracemalloc
from zipfile import ZipFile

import pytest
import webvtt

from stepnote.errors import InputError
from stepnote.exports import Media, get_format
from stepnote.media.playable import is_playable
from tests.exports.written import (
    APPROVAL,
    URL,
    h5p_content,
    lesson,
    parse_fragment,
    saying,
    text_of,
    written,
)
from tests.media.clips import write_clip


def package(*arguments, **media):
    return ZipFile(io.BytesIO(written("h5p", *arguments, **media)))


def manifest(document, **media):
    return json.loads(package(document, URL, **media).read("h5p.json"))


def interactions(document, look=None):
    every = h5p_content(written("h5p", document, URL))["assets"]["interactions"]
    return [each for each in every if look in (None, each["displayType"])]


def paragraphs(interaction):
    return [text_of(part) for part in parse_fragment(interaction["action"]["params"]["text"])]


def test_the_manifest_asks_for_the_sites_libraries(document):
    assert manifest(document, h5p_version="1.28.35") == {
        "title": "[Draft] Red cabbage indicator",
        "language": "en",
        "mainLibrary": "H5P.InteractiveVideo",
        "embedTypes": ["iframe"],
        "license": "U",
        "preloadedDependencies": [
            {"machineName": "H5P.InteractiveVideo", "majorVersion": 1, "minorVersion": 28},
            {"machineName": "H5P.Text", "majorVersion": 1, "minorVersion": 1},
        ],
    }


@pytest.mark.parametrize(
    ("language", "kept"),
    [("pt-BR", "pt-BR"), ("es-419", "es"), ("zh-Hant-TW-x", "zh"), ("", "und")],
)
def test_the_title_and_the_language_keep_to_the_validators_limits(language, kept):
    fields = manifest(lesson(0, title="酸\n" * 200, language=language))
    assert fields["language"] == kept
    assert len(fields["title"].encode()) <= 255 and fields["title"].endswith("酸…")


@pytest.mark.parametrize(
    ("media", "cause"),
    [
        (Media(), "needs the video"),
        (Media("a.mp4"), "needs the video"),
        (Media(URL, h5p_version="latest"), "'latest' is no version"),
    ],
)
def test_a_refusal_comes_before_any_byte(document, media, cause):
    out = io.BytesIO()
    with pytest.raises(InputError, match=cause):
        get_format("h5p").write(document, media, out)
    assert out.getvalue() == b""


def test_it_pauses_at_the_start_and_before_a_step_with_a_safety_note(document):
    opening, warning = interactions(document, "poster")
    assert [(each["duration"]["from"], each["pause"]) for each in (opening, warning)] == [
        (0, True),
        (9.25, True),
    ]
    assert paragraphs(opening) == [
        "Before you start",
        "Draft. Models wrote these steps and nobody has approved them. Check them before use.",
        "Warning: The video ends early.",
        "Step 2: Boiling water can scald.",
        "Source: The video's narration",
    ]
    assert paragraphs(warning) == ["Safety: Boiling water can scald.", paragraphs(opening)[-1]]
    assert interactions(lesson(0, approval=APPROVAL), "poster") == []


def test_each_step_has_a_button_that_is_gone_when_the_step_ends(document):
    buttons = interactions(document, "button")
    assert [(each["duration"]["from"], each["duration"]["to"] + 1) for each in buttons] == [
        (0, 4),
        (9.25, 17),
        (17, 25),
        (3600, 3661.5),
    ]
    assert paragraphs(buttons[2])[1] == "Check: The model gave no usable reply."
    assert not any(each["pause"] for each in buttons)


def test_no_text_becomes_markup():
    document = saying("<img src=x> & " * 9)
    start = h5p_content(written("h5p", document, URL))["video"]["startScreenOptions"]["title"]
    notes = [each["label"] + each["action"]["params"]["text"] for each in interactions(document)]
    tags = {element.tag for element in parse_fragment(start + "".join(notes)).findall(".//*")}
    assert tags == {"p", "h2", "strong", "em"} and len(start) <= 60


def test_the_only_text_track_is_the_speech(document):
    [track] = h5p_content(written("h5p", document, URL))["video"]["textTracks"]["videoTrack"]
    cues = webvtt.from_string(
        package(document, URL).read(f"content/{track['track']['path']}").decode()
    )
    assert (track["kind"], cues[0].text) == ("captions", "Be careful, boiling water can scald.")
    assert package(lesson(0), URL).namelist() == ["h5p.json", "content/content.json"]


@pytest.mark.parametrize(
    ("link", "mime"),
    [
        (URL, "video/mp4"),
        ("https://example.org/a.WEBM?v=2", "video/webm"),
        ("https://www.youtube.com/watch?v=abc", "video/YouTube"),
        ("https://youtu.be/abc", "video/YouTube"),
        ("https://vimeo.com/1", "video/Vimeo"),
    ],
)
def test_a_web_address_is_linked_and_no_file_is_read(document, tmp_path, link, mime):
    content = h5p_content(written("h5p", document, link, file=tmp_path / "missing.mp4"))
    assert [(file["path"], file["mime"]) for file in content["video"]["files"]] == [(link, mime)]


def test_a_playable_file_is_embedded_as_it_is_without_being_held_in_memory(document, tmp_path):
    video = write_clip(tmp_path / "a.mp4")
    size = 20_000_000
    with video.open("ab") as file:
        file.write(size.to_bytes(4) + b"free" + bytes(size - 8))
    tracemalloc.start()
    with (tmp_path / "a.h5p").open("wb") as out:
        get_format("h5p").write(document, Media("a.mp4", video), out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 4
    with ZipFile(tmp_path / "a.h5p") as archive:
        assert archive.read("content/videos/video.mp4") == video.read_bytes()
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_another_file_is_converted_the_same_way_each_time(document, tmp_path):
    video = write_clip(tmp_path / "a.avi", codec="mpeg4", sound_codec="pcm_s16le")
    data = written("h5p", document, file=video)
    [file] = h5p_content(data)["video"]["files"]
    (tmp_path / "copy").write_bytes(ZipFile(io.BytesIO(data)).read(f"content/{file['path']}"))
    assert file["mime"] == "video/mp4" and is_playable(tmp_path / "copy")
    assert written("h5p", document, file=video) == data
