from fractions import Fraction

import av
import pytest
from PIL import Image

from stepnote.errors import InputError
from stepnote.media import h264
from stepnote.media.frames import frame_at
from stepnote.media.playable import is_playable, media_type, write_playable
from stepnote.media.probe import probe
from tests.media.clips import (
    BEEP,
    SIZE,
    beep_heard,
    cut_at,
    draw,
    read,
    spoil,
    time_shown,
    write_clip,
    write_joined,
    write_turned,
)

FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}
WEBM = {"container": "webm", "codec": "libvpx", "sound_codec": "libopus"}


def clip(container="mp4", **options):
    return lambda path: write_clip(path, container=container, **options)


def turned(stored_as, matrix):
    return lambda path: write_turned(path, stored_as, matrix)


def resized(size):
    return lambda time: draw(time).resize(size)


PLAYABLE = {
    "mp4": clip(),
    "silent": clip(sound_codec=None),
    "webm": clip(**WEBM),
    "rotated": turned(Image.Transpose.ROTATE_90, (0, 1, -1, 0)),
}
COPIED = {
    "quicktime": clip("mov"),
    "matroska": clip("matroska"),
    "fragments": clip(muxing=FRAGMENTS, video={"max_b_frames": 1}),
    "late clock": clip("mpegts", offset=3600),
    "ac3 sound": clip(sound_codec="ac3", layout="5.1"),
    "late sound": clip(sound_spans=((1, None),)),
    "gap in sound": clip("matroska", sound_spans=((0, 1), (2, None))),
}
ENCODED = {
    "avi": clip("avi", codec="mpeg4", sound_codec="pcm_s16le"),
    "live webm": clip(**WEBM, muxing={"live": "1"}),
    "4:4:4, odd size": clip(video={"pix_fmt": "yuv444p"}, picture=resized((161, 97))),
    "wide pixels": clip(video={"sample_aspect_ratio": Fraction(2)}, picture=resized((80, 96))),
    "mirrored": turned(Image.Transpose.FLIP_LEFT_RIGHT, (-1, 0, 0, 1)),
    "late picture": clip(frames=range(10, 40)),
    "uneven frames": clip(codec="mpeg4", frames=[*range(5), 12, *range(25, 40)]),
    "change of size": lambda path: write_joined(path, {}, {"picture": resized((320, 192))}),
}
EVERY = PLAYABLE | COPIED | ENCODED


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source.mp4"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "copy: 100% #1.mp4"


def pixels(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray().tobytes() for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", EVERY)
def test_a_copy_plays_and_keeps_the_times_of_picture_and_sound(name, source, target):
    EVERY[name](source)
    assert is_playable(source) == (name in PLAYABLE)
    write_playable(source, target)
    assert is_playable(target) and media_type(target) == "video/mp4"
    data, before, after = target.read_bytes(), probe(source), probe(target)
    assert data.index(b"moov") < data.index(b"mdat")
    assert (after.width, after.height, after.has_audio) == (*SIZE, before.has_audio)
    assert after.duration == pytest.approx(before.duration, abs=0.1)
    for time in (0, 1.55, 3.85):
        shown = time_shown(frame_at(source, time))
        assert time_shown(frame_at(target, time)) == pytest.approx(shown, abs=0.04)
    if before.has_audio:
        heard = beep_heard(read(source))
        assert beep_heard(read(target)) == pytest.approx(heard, abs=0.03)
    if name in COPIED:
        assert pixels(target) == pixels(source)


def test_a_copy_does_not_depend_on_the_processor(source, target, monkeypatch):
    """Routines whose result differs from the plain code's also vary from run to run."""
    write_playable(ENCODED["avi"](source), target)
    usual = target.read_bytes()
    monkeypatch.setattr(h264, "_PARAMETERS", f"{h264._PARAMETERS}:no-asm=1")
    write_playable(source, target)
    assert target.read_bytes() == usual


def test_late_sound_is_padded_with_silence(source, target):
    write_playable(COPIED["late sound"](source), target)
    with av.open(str(target)) as container:
        assert sum(frame.samples for frame in container.decode(audio=0)) >= 3.95 * 48_000


@pytest.mark.parametrize(
    ("size", "fitted"),
    [((1920, 1080), (1280, 720)), ((1080, 1920), (720, 1280)), ((1440, 1080), (960, 720))],
)
def test_an_encoded_copy_is_at_most_720p(source, target, size, fitted):
    write_clip(source, codec="mpeg4", frames=range(2), picture=resized(size), sound_codec=None)
    write_playable(source, target)
    assert frame_at(target, 0).size == fitted


def test_a_download_that_was_cut_short_becomes_a_whole_file(source, target):
    cut_at(write_clip(source, muxing={"movflags": "faststart"}), 2)
    assert not is_playable(source)
    write_playable(source, target)
    assert is_playable(target) and probe(target).duration == pytest.approx(2, abs=0.4)


def test_damaged_sound_becomes_silence_and_the_rest_keeps_its_time(source, target):
    write_playable(spoil(write_clip(source, sound_codec="ac3"), "audio", 1, 2), target)
    assert beep_heard(read(target)) == pytest.approx(BEEP, abs=0.05)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("webm", "video/webm"),
        ("quicktime", "video/quicktime"),
        ("matroska", "video/x-matroska"),
        ("late clock", "video/mp2t"),
        ("avi", "video/x-msvideo"),
    ],
)
def test_the_media_type_comes_from_the_content(source, name, kind):
    assert media_type(EVERY[name](source)) == kind


def test_what_is_no_video_is_refused_and_leaves_nothing(source, target):
    source.write_text("ffconcat version 1.0\nfile other.mp4\n")
    for call in (is_playable, media_type, lambda path: write_playable(path, target)):
        with pytest.raises(InputError, match="playlist"):
            call(source)
    assert list(source.parent.iterdir()) == [source]
