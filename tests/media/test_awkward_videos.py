"""A file as a device or an editor saves it reads the same as a clean one."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from PIL.Image import Transpose

from stepnote.errors import InputError
from stepnote.media.frames import frame_at
from stepnote.media.probe import probe
from tests.media import clips
from tests.media.clips import write_clip, write_joined, write_turned


def clip(**options):
    return lambda path: write_clip(path, **options)


def turned(stored_as, *matrix):
    return lambda path: write_turned(path, stored_as, matrix)


def resized(*size):
    return lambda time: clips.draw(time).resize(size)


def with_latin1_title(path):
    path.write_bytes(write_clip(path, title="cafe!").read_bytes().replace(b"cafe!", b"caf\xe9!"))


def with_resolution_change(path):
    small = {"frames": range(20, 40), "picture": resized(80, 48), "sound_spans": [(12, None)]}
    large = {"frames": range(20), "sound_spans": [(0, 12)]}
    write_joined(path, {**large, "offset": 10}, {**small, "offset": 10})


FILES = {
    "clean.mp4": clip(),
    "Expérience n°2 – 100% %03d #1.MOV": clip(container="mov"),
    "really-matroska.jpg": clip(container="matroska"),
    "turned-left.mp4": turned(Transpose.ROTATE_90, 0, 1, -1, 0),
    "turned-right.mp4": turned(Transpose.ROTATE_270, 0, -1, 1, 0),
    "upside-down.mp4": turned(Transpose.ROTATE_180, -1, 0, 0, -1),
    "mirrored.mp4": turned(Transpose.FLIP_LEFT_RIGHT, -1, 0, 0, 1),
    "mirrored-sideways.mp4": turned(Transpose.TRANSPOSE, 0, 1, 1, 0),
    "anamorphic.mp4": clip(picture=resized(120, 96), video={"sample_aspect_ratio": Fraction(4, 3)}),
    "ten-bit.mp4": clip(video={"pix_fmt": "yuv420p10le"}),
    "resolution-change.ts": with_resolution_change,
    "fast.mp4": clip(fps=120),
    "late-clock.ts": clip(offset=3600),
    "late-clock.mkv": clip(offset=100),
    "fragmented.mp4": clip(fps=30, muxing={"movflags": "frag_keyframe+empty_moov"}),
    "one-keyframe-no-length.webm": clip(
        codec="libvpx", sound_codec="libopus", video={"gop_size": 9999}, muxing={"live": "1"}
    ),
    "length-guessed-from-bit-rate.mkv": clip(
        codec="mjpeg", video={"pix_fmt": "yuvj420p"}, sound_codec="pcm_s16le", muxing={"live": "1"}
    ),
    "surround.mp4": clip(layout="5.1"),
    "sound-starts-late.mkv": clip(sound_spans=[(1, None)]),
    "sound-with-a-gap.mkv": clip(sound_spans=[(0, 0.5), (2, None)]),
    "latin1-title.mkv": with_latin1_title,
    "old.avi": clip(codec="mpeg4", sound_codec="pcm_s16le"),
    "dvd.mpg": clip(codec="mpeg2video", sound_codec="mp2", fps=25),
    "flash.flv": clip(),
}


@pytest.mark.parametrize("name", FILES)
def test_reads_like_the_clean_clip(tmp_path, name):
    path = tmp_path / name
    FILES[name](path)

    info = probe(path)
    assert (info.width, info.height, info.has_audio, info.warnings) == (*clips.SIZE, True, ())
    assert info.duration == pytest.approx(clips.SECONDS, abs=0.15)

    for time in (0, 1, 2.7, 3.9):
        frame = frame_at(path, time)
        assert frame.size == clips.SIZE
        assert clips.time_shown(frame) == pytest.approx(time, abs=0.06)

    recording = clips.read(path)
    assert (recording.duration, recording.warnings) == (info.duration, ())
    assert recording.times[:8] == [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5]
    for time in recording.times[:8]:
        assert recording.frame(time).size == clips.SIZE
        assert clips.time_shown(recording.frame(time)) == pytest.approx(time, abs=0.06)
    assert clips.beep_heard(recording) == pytest.approx(clips.BEEP, abs=0.2)


@pytest.mark.parametrize("second_clock", [10, 500])
def test_files_joined_end_to_end_play_one_after_the_other(tmp_path, second_clock):
    path = write_joined(tmp_path / "joined.mts", {"offset": 10}, {"offset": second_clock})
    recording = clips.read(path)
    assert probe(path).duration == recording.duration == pytest.approx(8, abs=0.25)
    assert clips.time_shown(frame_at(path, 7)) == pytest.approx(3, abs=0.25)
    assert clips.time_shown(recording.frame(7)) == pytest.approx(3, abs=0.25)
    assert clips.beep_heard(recording, start=4) == pytest.approx(4 + clips.BEEP, abs=0.25)


def test_the_last_frame_is_held_across_a_gap_and_while_the_sound_goes_on(tmp_path):
    path = write_clip(tmp_path / "screen.mp4", frames=[0, 1, 2, 5, 20, 21, 22])
    recording = clips.read(path)
    assert probe(path).duration == pytest.approx(4, abs=0.05)
    assert probe(path).warnings == recording.warnings == ()
    for time, shown in [(0.5, 0.5), (1.5, 0.5), (2, 2), (3.5, 2.2)]:
        assert clips.time_shown(recording.frame(time)) == pytest.approx(shown, abs=0.03)
        assert clips.time_shown(frame_at(path, time)) == pytest.approx(shown, abs=0.03)


def test_sound_that_leads_the_picture_is_kept(tmp_path):
    path = write_clip(tmp_path / "late-picture.mkv", frames=range(30, 40))
    recording = clips.read(path)
    assert clips.beep_heard(recording) == pytest.approx(clips.BEEP, abs=0.05)
    assert clips.time_shown(recording.frame(0)) == pytest.approx(3, abs=0.03)
    assert clips.time_shown(frame_at(path, 0)) == pytest.approx(3, abs=0.03)


def test_interlaced_fields_are_not_woven_together(tmp_path):
    def two_fields(_time):
        pixels = np.zeros((96, 160, 3), np.uint8)
        pixels[::2] = 255
        return Image.fromarray(pixels)

    video = {"options": {"flags": "+ildct+ilme"}}
    path = write_clip(tmp_path / "camcorder.mts", picture=two_fields, video=video)
    for frame in (frame_at(path, 1), clips.read(path).frame(1)):
        assert np.asarray(frame)[8:-8].std() < 10


def test_a_frame_of_another_shape_gets_bars_instead_of_being_stretched(tmp_path):
    upright = {"picture": lambda time: Image.new("RGB", (48, 96), "white"), "offset": 10}
    path = write_joined(tmp_path / "call.ts", {"offset": 10}, upright)
    row = np.asarray(clips.read(path).frame(6))[48, :, 1]
    assert (len(row), (row > 128).sum(), row[80] > 128) == (160, 48, True)


def test_odd_dimensions(tmp_path):
    path = write_clip(tmp_path / "odd.mp4", picture=resized(159, 95), video={"pix_fmt": "yuv444p"})
    assert frame_at(path, 1).size == clips.read(path).frame(1).size == (159, 95)


def test_a_colour_tag_that_cannot_be_converted_still_gives_a_picture(tmp_path):
    path = write_clip(tmp_path / "plain.mkv")
    tagged = write_clip(
        tmp_path / "odd.mkv", video={"options": {"x264-params": "colormatrix=YCgCo"}}
    )
    assert clips.time_shown(frame_at(tagged, 1)) == clips.time_shown(frame_at(path, 1))


@pytest.mark.parametrize("seconds", [-0.1, 4.5, float("nan"), float("inf")])
def test_there_is_no_frame_outside_the_video(tmp_path, seconds):
    with pytest.raises(InputError, match=r"clip\.mp4 has no frame at .* from 0 to 4"):
        frame_at(write_clip(tmp_path / "clip.mp4"), seconds)
