import pytest

from tests.media.clips import write_clip
from tests.training.tiny_qwen import write_tiny_qwen


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    return write_tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(scope="session")
def short_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "step.mp4"
    write_clip(path, frames=range(20), sound_codec=None)
    return path
