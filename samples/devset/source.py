"""Reads the TOML source of a video. README.md describes the format."""

import hashlib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

FOLDER = Path(__file__).parent
SPLITS = ("tuning", "frozen")


@dataclass(frozen=True)
class Voice:
    name: str
    speed: float
    pitch: float


@dataclass(frozen=True)
class Never:
    at: str
    text: str
    dangerous: bool


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str | None


@dataclass(frozen=True)
class Part:
    """A stretch of the video: a step if it has `text`, otherwise chatter or a wait."""

    say: str = ""
    caption: str = ""
    show: str = ""
    hold: float = 0
    text: str = ""
    kind: Literal["action", "observation"] = "action"
    quantities: tuple[Quantity, ...] = ()
    hazardous: bool | Literal["arguable"] | None = None
    principle: str = ""
    safety: str = ""
    never: tuple[Never, ...] = ()

    @property
    def words(self) -> str:
        return self.say or self.caption


@dataclass(frozen=True)
class Source:
    path: Path
    parts: tuple[Part, ...]
    discipline: str
    subject: str
    camera: Literal["cuts", "continuous"]
    title: str | None = None
    voice: Voice | None = None
    noise: str | None = None
    pace: float = 1
    logo: str = ""
    markings: str = ""
    lettering: str = ""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def split(self) -> str:
        return self.path.parent.name

    @property
    def steps(self) -> list[Part]:
        return [part for part in self.parts if part.text]

    @property
    def seed(self) -> int:
        """From the name alone, so that correcting a label moves no time and no cut."""
        return int.from_bytes(hashlib.sha256(self.name.encode()).digest()[:3])


def _quantity(written: str) -> Quantity:
    number, _, unit = written.partition(" ")
    return Quantity(float(number) if "." in number else int(number), unit or None)


def _part(table: dict[str, Any]) -> Part:
    quantities = tuple(map(_quantity, table.pop("quantities", ())))
    never = tuple(Never(**entry) for entry in table.pop("never", ()))
    return Part(**table, quantities=quantities, never=never)


def load(path: Path) -> Source:
    table = tomllib.loads(path.read_text("utf-8"))
    parts = tuple(map(_part, table.pop("part")))
    voice = Voice(**table.pop("voice")) if "voice" in table else None
    return Source(path, parts, voice=voice, **table)


def paths(split: str) -> list[Path]:
    return sorted((FOLDER / split).glob("*.toml"))


def checksum(files: list[Path]) -> str:
    """Of names and contents, whichever line ends the checkout has."""
    listing = "".join(f"{path.name}\n{path.read_text('utf-8')}\n" for path in files)
    return hashlib.sha256(listing.encode()).hexdigest()
