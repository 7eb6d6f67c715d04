"""Turns JSON into dataclasses and back, and loses no field on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

M = TypeVar("M", bound="Model")

# For a field that is not part of the JSON.
LOCAL = {"local": True}

_TYPES: dict[type, dict[str, Any]] = {}


@dataclass(kw_only=True)
class Model:
    """`extra` holds the fields that this version of the client does not know."""

    extra: dict[str, Any] = field(default_factory=dict, repr=False, metadata=LOCAL)

    @classmethod
    def from_dict(cls: type[M], data: Mapping[str, Any]) -> M:
        if not isinstance(data, Mapping):
            raise TypeError(f"A {cls.__name__} is made from a JSON object.")
        types = _types(cls)
        known = {name: _load(types[name], value) for name, value in data.items() if name in types}
        return cls(**known, extra={k: v for k, v in data.items() if k not in types})

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        names = _types(type(self))
        return {name: _dump(getattr(self, name)) for name in names} | self.extra


def _types(model: type[Model]) -> dict[str, Any]:
    if model not in _TYPES:
        hints = get_type_hints(model)
        _TYPES[model] = {each.name: hints[each.name] for each in fields(model) if not each.metadata}
    return _TYPES[model]


def _load(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):  # always `X | None`
        kind = get_args(kind)[0]
    if origin := get_origin(kind):
        return [_load(get_args(kind)[0], item) for item in value] if origin is list else value
    if kind is datetime:
        return datetime.fromisoformat(str(value).replace("Z", "+00:00"))  # 3.10 reads no Z
    return kind.from_dict(value) if issubclass(kind, Model) else value


def _dump(value: Any) -> Any:
    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return [_dump(item) for item in value] if isinstance(value, list | tuple) else value
