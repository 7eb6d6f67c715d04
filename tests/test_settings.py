from importlib.resources import files
from pathlib import Path

import pytest

from stepnote import InputError
from stepnote.settings import cache_folder, load_settings
from tests.fakes.isolation import isolate

KEY = "sk-made-up-for-tests"
PROFILES = [path.stem for path in (files("stepnote") / "profiles").glob("*.toml")]


@pytest.fixture
def load(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)

    def load(toml=None, flag=None, encoding="utf-8", **variables):
        if toml is not None:
            Path("stepnote.toml").write_bytes(toml.encode(encoding))
        for name, value in variables.items():
            monkeypatch.setenv(f"STEPNOTE_{name}", value)
        return load_settings(flag)

    return load


@pytest.mark.parametrize("profile", PROFILES)
def test_every_shipped_profile_loads(load, profile):
    assert load(flag=profile).profile == profile


def test_the_default_is_cpu_with_every_role_in_process(load):
    settings = load()
    roles = (settings.vlm, settings.aggregator, settings.expstar, settings.speech)
    assert (settings.profile, {role.url for role in roles}) == ("cpu", {None})


def test_variables_outrank_the_file_which_outranks_the_profile_key_by_key(load):
    shipped = load().windows
    windows = load("[windows]\nsize = 17\nmax_stride = 71", WINDOWS__SIZE="19").windows
    assert windows == shipped.model_copy(update={"size": 19, "max_stride": 71})


def test_the_profile_is_chosen_by_flag_then_variable_then_file(load):
    with pytest.raises(InputError, match="'filed'"):
        load('profile = "filed"')
    with pytest.raises(InputError, match="'varied'"):
        load(PROFILE="varied")
    assert load(flag="cpu").profile == "cpu"


def test_an_empty_variable_or_file_sets_nothing(load):
    assert load() == load("", VLM__URL="", WINDOWS__SIZE="")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(load, encoding):
    settings = load('[prompts.heading]\r\nsystem = "Un résumé"\r\n', encoding=encoding)
    assert settings.prompts.heading.system == "Un résumé"


@pytest.mark.parametrize(
    ("text", "turns"),
    [('["a", "b", "$narration"]', ["a", "b", "$narration"]), ('"$narration"', ['"$narration"'])],
)
def test_turns_in_a_variable_are_a_json_list_or_one_turn(load, text, turns):
    assert load(PROMPTS__HEADING__TURNS=text).prompts.heading.turns == turns


@pytest.mark.parametrize(
    ("given", "root"),
    [
        ("http://127.0.0.1:8000", "http://127.0.0.1:8000/v1"),
        ("http://127.0.0.1:8000/v1/", "http://127.0.0.1:8000/v1"),
        ("https://example.org/openai", "https://example.org/openai"),
        (" http://127.0.0.1:8000/v1\r\n", "http://127.0.0.1:8000/v1"),
    ],
)
def test_a_url_becomes_the_apis_root(load, given, root):
    assert load(VLM__URL=given).vlm.url == root


def test_expstar_borrows_the_aggregators_server(load):
    settings = load(AGGREGATOR__URL="http://a.test", AGGREGATOR__MODEL="m", AGGREGATOR__API_KEY=KEY)
    assert settings.expstar.model_dump(exclude={"adapter"}) == settings.aggregator.model_dump()


def test_the_aggregators_key_is_not_lent_to_another_server(load):
    expstar = load(
        AGGREGATOR__URL="http://a.test", AGGREGATOR__API_KEY=KEY, EXPSTAR__URL="http://b.test"
    ).expstar
    assert (expstar.url, expstar.api_key) == ("http://b.test/v1", None)


@pytest.mark.parametrize("name", ["PORT", "VLM", "VLM__URI", "VLM__URL__X", "TUNING__HISTORY"])
def test_an_unknown_variable_is_only_a_warning(load, caplog, name):
    assert load() == load(**{name: KEY})
    assert f"STEPNOTE_{name} " in caplog.text and KEY not in caplog.text


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[vlm]\nuri = 'x'", "vlm.uri"),
        ("colour = 1", "colour"),
        ("[tuning]\nquote_notes = false", "tuning"),
        ("[vlm\n", "line 1"),
        ("vlm = 3", "vlm"),
        ("aggregator = 'tiny'", "aggregator"),
        ("[vlm]\nurl = 'localhost:8000'", "vlm.url"),
        ("[vlm]\nurl = 'http://localhost:port/v1'", "vlm.url"),
        (f"[vlm]\nurl = 'http://me:{KEY}@localhost/v1'", "vlm.url"),
        (f"[vlm]\nurl = 'http://:{KEY}@localhost/v1'", "vlm.url"),
        (f"[vlm]\napi_key = '{KEY} é'", "vlm.api_key"),
        ("[vlm]\nconcurrency = 0", "vlm.concurrency"),
        ("[vlm]\ntimeout = nan", "vlm.timeout"),
        ("[windows]\nsimilarity = 2", "windows.similarity"),
        ("[prompts.heading]\nturns = ['$nonsense']", "$nonsense"),
        ("[prompts.heading]\nturns = ['a', 'b']", "prompts.heading.turns"),
        ("[prompts.heading]\nreply = '('", "prompts.heading.reply"),
        ("[prompts.heading]\nreply = '.*'", "(?P<text>)"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_fault(load, toml, named):
    with pytest.raises(InputError) as caught:
        load(toml)
    message = str(caught.value)
    assert "stepnote.toml" in message and named in message
    assert "\n" not in message and KEY not in message


def test_a_bad_variable_is_named(load):
    with pytest.raises(InputError, match="STEPNOTE_RETRIEVAL__TOP_K"):
        load(RETRIEVAL__TOP_K="many")


def test_a_key_is_trimmed_and_never_printed(load):
    settings = load(VLM__API_KEY=f"{KEY}\n")
    assert settings.vlm.api_key.get_secret_value() == KEY
    assert KEY not in repr(settings) + settings.model_dump_json()


def test_the_cache_can_be_moved(load, tmp_path, caplog):
    load(CACHE=str(tmp_path / "elsewhere"))
    assert (cache_folder(), caplog.text) == (tmp_path / "elsewhere", "")
