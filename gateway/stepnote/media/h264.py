"""An H.264 encoder that gives the same bytes for the same pictures."""

from fractions import Fraction

from av.container import OutputContainer
from av.video.stream import VideoStream

# Otherwise x264's AVX-512 rate control gives results that vary on a busy machine.
_PARAMETERS = "cpu-independent=1"
_THREADS = 4  # Fixed, because x264's output depends on it.


def add_h264(
    output: OutputContainer, size: tuple[int, int], rate: Fraction | int | None, **options: str
) -> VideoStream:
    """The stream's sides are those of `size` made even, as its pixel format needs."""
    options |= {"preset": "veryfast", "x264-params": _PARAMETERS}
    stream = output.add_stream("libx264", rate, options=options)
    stream.width, stream.height = (max(side // 2 * 2, 2) for side in size)
    stream.pix_fmt = "yuv420p"
    stream.codec_context.thread_type, stream.codec_context.thread_count = "FRAME", _THREADS
    return stream
