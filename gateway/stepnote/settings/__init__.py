"""Settings come from flags, then STEPNOTE_* variables, then stepnote.toml, then the profile."""

import json
import logging
import os
import tomllib
from functools import reduce
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from stepnote.errors import InputError
from stepnote.settings.adapter import fitting_card
from stepnote.settings.schema import Settings
from stepnote.settings.serving import Serving
from stepnote.textfile import read_text

log = logging.getLogger(__name__)

_FILE = Path("stepnote.toml")
_PREFIX = "STEPNOTE_"
_CACHE_VARIABLE = "STEPNOTE_CACHE"
_PROFILES = files("stepnote") / "profiles"

Layer = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)


def cache_folder() -> Path:
    """Where converted models and the starter base's index are kept."""
    chosen = os.environ.get(_CACHE_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_cache_path("stepnote", appauthor=False)


def load_settings(
    profile: str | None = None, *, adapter: str | None = None, to_train: bool = False
) -> Settings:
    """`to_train` gives the settings under which an adapter will run, without one."""
    chosen = {name: v for name, v in _chosen().items() if name not in Serving.model_fields}
    name = profile or str(chosen.get("profile", "cpu"))
    if adapter or to_train:
        chosen = _merge(chosen, {"expstar": {"adapter": adapter}})
    shipped, own = _from_profile(name), chosen.get("expstar")
    part = shipped.pop("with_adapter")
    if part and (to_train or (isinstance(own, dict) and own.get("adapter"))):
        shipped = _merge(shipped, _from_package(part))
    lender = shipped.pop("expstar_runs_on", "aggregator")
    values: Layer = _merge(shipped, chosen) | {"profile": name}
    if isinstance(own := values.get("expstar", {}), dict) and "model" not in own:
        # With no model of its own, ExpStar runs on another role's, wherever that is served.
        lent = values[lender] if isinstance(values[lender], dict) else {}
        values["expstar"] = ({"model": lent.get("model")} if own.get("url") else lent) | own
    _join_conversations(values["prompts"], chosen.get("prompts", {}))
    settings = _validated(Settings, values)
    card = fitting_card(settings.expstar.adapter, settings) if settings.expstar.adapter else None
    if not (card and card.thresholds):
        return settings
    for prompt, threshold in card.thresholds:
        if "threshold" not in chosen.get("prompts", {}).get(prompt, {}):
            values["prompts"][prompt]["threshold"] = threshold
    return _validated(Settings, values)


def load_serving(**server: object) -> Serving:
    """The settings of the API and its workers. The keywords are flags for the `server` table."""
    chosen = {name: v for name, v in _chosen().items() if name in Serving.model_fields}
    flags = {"server": {name: value for name, value in server.items() if value is not None}}
    return _validated(Serving, _merge(chosen, flags) if flags["server"] else chosen)


def _chosen() -> Layer:
    return _merge(_from_file(), _from_environment())


def _validated(kind: type[Model], values: Layer) -> Model:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        path = [str(part) for part in problem["loc"]]
        if problem["type"] == "extra_forbidden":
            raise _unknown_key(".".join(path)) from None
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(
            f"The setting {'.'.join(path)} is not valid ({cause}); correct it in {_FILE} "
            f"or {_PREFIX}{'__'.join(path).upper()}."
        ) from None


def _join_conversations(prompts: Any, own: Any) -> None:
    """In a profile, a prompt may carry on from the one that it `follows`."""
    for name, prompt in prompts.items() if isinstance(prompts, dict) else ():
        if not isinstance(prompt, dict) or "follows" in own.get(name, ()):
            continue
        earlier = prompts.get(prompt.pop("follows", None))
        if isinstance(earlier, dict) and isinstance(earlier["turns"], list):
            whole = {"system": earlier["system"], "turns": [*earlier["turns"], *prompt["turns"]]}
            prompt.update(whole | own.get(name, {}))


def _unknown_key(key: str) -> InputError:
    return InputError(f"{_FILE} has the unknown key {key}; correct or remove it.")


def _from_profile(name: str) -> Layer:
    known = sorted(
        item.name.removesuffix(".toml") for item in _PROFILES.iterdir() if item.is_file()
    )
    if name not in known:
        raise InputError(f"There is no profile named {name!r}; choose {' or '.join(known)}.")
    return _from_package(name)


def _from_package(name: str) -> Layer:
    values = tomllib.loads((_PROFILES / f"{name}.toml").read_text(encoding="utf-8"))
    return reduce(_merge, [*map(_from_package, values.pop("extends", [])), values])


def _from_file() -> Layer:
    if not _FILE.exists():
        return {}
    try:
        values = tomllib.loads(read_text(_FILE, max_bytes=1_000_000))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{_FILE} is not valid TOML ({error}); correct that line.") from None
    if "tuning" in values:
        raise _unknown_key("tuning")
    return values


def _from_environment() -> Layer:
    values: Layer = {}
    for variable, text in os.environ.items():
        if not variable.startswith(_PREFIX) or variable == _CACHE_VARIABLE or not text:
            continue
        path = variable.removeprefix(_PREFIX).lower().split("__")
        if path[0] == "tuning" or not _is_setting(path):
            # Only a warning, since Kubernetes injects variables named after services.
            log.warning("%s is not a setting, and is ignored.", variable)
            continue
        section = values
        for part in path[:-1]:
            section = section.setdefault(part, {})
        section[path[-1]] = _json_list(text) if path[-1] == "turns" else text
    return values


def _json_list(text: str) -> object:
    try:
        turns = json.loads(text)
    except ValueError:
        return [text]
    return turns if isinstance(turns, list) else [text]


def _is_setting(path: list[str]) -> bool:
    def is_section(kind: object) -> bool:
        return isinstance(kind, type) and issubclass(kind, BaseModel)

    kind: Any = Serving if path[0] in Serving.model_fields else Settings
    for part in path:
        if not is_section(kind) or part not in kind.model_fields:
            return False
        kind = kind.model_fields[part].annotation
    return not is_section(kind)


def _merge(under: Layer, over: Layer) -> Layer:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(under.get(key), dict)
        merged[key] = _merge(under[key], value) if both_tables else value
    return merged
