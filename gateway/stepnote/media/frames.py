"""Finds the one frame that a player shows at a given time."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from av.video.frame import VideoFrame
from PIL import Image

from stepnote.media.container import refusal
from stepnote.media.probe import probe
from stepnote.media.screen import Screen
from stepnote.media.timeline import SAME_TIME, open_timeline


def frame_at(path: Path, seconds: float) -> Image.Image:
    """The upright RGB frame at that time, at the size that `probe` reports."""
    duration = probe(path).duration
    if not 0 <= seconds <= duration:
        raise refusal(path, f"has no frame at {seconds:g} s; give a time from 0 to {duration:g} s")
    with open_timeline(path) as timeline:
        _, first = next(timeline.frames(timeline.packets()))
        screen = Screen(timeline.picture, first)
    frame = _by_seeking(path, seconds) or _by_reading(path, seconds) or first
    return screen.show(frame)


def _by_seeking(path: Path, seconds: float) -> VideoFrame | None:
    with open_timeline(path) as timeline:
        if not timeline.seek(seconds):
            return None
        return _last_until(timeline.frames(timeline.packets()), seconds)


def _by_reading(path: Path, seconds: float) -> VideoFrame | None:
    """For files in which a seek fails or lands late: count the packets up to a keyframe."""
    earlier = latest = 0
    with open_timeline(path) as timeline:
        for number, packet in enumerate(timeline.packets()):
            if timeline.is_picture(packet) and packet.is_keyframe:
                if (timeline.packet_time(packet) or 0) > seconds:
                    break
                earlier, latest = latest, number
    # One keyframe more: the latest may be damaged, or lean on the frames before it.
    with open_timeline(path) as timeline:
        return _last_until(timeline.frames(islice(timeline.packets(), earlier, None)), seconds)


def _last_until(frames: Iterable[tuple[float, VideoFrame]], seconds: float) -> VideoFrame | None:
    shown = None
    for time, frame in frames:
        if time > seconds + SAME_TIME:
            break
        shown = frame
    return shown
