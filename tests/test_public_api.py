import asyncio
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import stepnote
from tests.fakes.isolation import isolate
from tests.fakes.server import FakeServer, failure, variables_for

VIDEO = Path(__file__).parent.parent / "samples" / "red-cabbage.mp4"
GIVEN = {
    "title": "Indicator",
    "steps": [{"start": 5, "end": 10}],
    "transcript": VIDEO.with_suffix(".srt"),
}


@pytest.fixture
def server(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    with FakeServer() as fake:
        for name, value in variables_for(fake.url).items():
            monkeypatch.setenv(name, value)
        yield fake


def test_the_public_names():
    names = {"Document", "InputError", "ModelError", "StepnoteError", "annotate", "annotate_async"}
    assert set(stepnote.__all__) == names <= set(vars(stepnote))
    assert issubclass(stepnote.InputError, stepnote.StepnoteError)
    assert issubclass(stepnote.ModelError, stepnote.StepnoteError)


@pytest.mark.parametrize("function", [stepnote.annotate, stepnote.annotate_async])
def test_everything_but_the_video_is_an_optional_keyword(function):
    video, *others = inspect.signature(function).parameters.values()
    names = "title subject steps transcript language spoken_language speech notes kb profile"
    assert (video.name, {other.name for other in others}) == ("video", set(names.split()))
    assert all(p.kind is p.KEYWORD_ONLY and p.default is not p.empty for p in others)


def test_importing_is_light():
    code = "import sys, stepnote; print({'torch', 'av', 'numpy', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_bad_input_is_raised_before_any_model_is_asked(server):
    with pytest.raises(stepnote.InputError, match=r"missing\.mp4"):
        stepnote.annotate("missing.mp4")
    with pytest.raises(stepnote.InputError):
        stepnote.annotate(VIDEO, steps=[{"start": 9, "end": 5}])
    assert server.requests == []


@pytest.mark.models
def test_annotate_gives_the_same_in_a_script_in_a_running_loop_and_awaited(
    server, tmp_path, capsys
):
    async def in_a_notebook():
        return [stepnote.annotate(VIDEO, **GIVEN), await stepnote.annotate_async(VIDEO, **GIVEN)]

    document = stepnote.annotate(str(VIDEO), **GIVEN)
    assert isinstance(document, stepnote.Document)
    assert "red cabbage leaves" in document.steps[0].instruction
    assert asyncio.run(in_a_notebook()) == [document, document]
    assert capsys.readouterr().out == ""
    assert {path.name for path in tmp_path.iterdir()} <= {"cache"}


@pytest.mark.models
def test_a_server_that_refuses_is_a_model_error(server):
    server.reply_with(failure(401))
    with pytest.raises(stepnote.ModelError, match="API_KEY"):
        stepnote.annotate(VIDEO, **GIVEN)
