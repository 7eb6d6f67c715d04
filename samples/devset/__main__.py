"""Narrates and draws the development set into OUT/tuning and OUT/frozen."""

import argparse
from pathlib import Path

from .build import build
from .source import SPLITS, load, paths


def main() -> None:
    parser = argparse.ArgumentParser("python -m samples.devset", description=__doc__)
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.add_argument("--split", choices=SPLITS, help="only this split")
    parser.add_argument("names", metavar="NAME", nargs="*", help="only these videos")
    asked = parser.parse_intermixed_args()

    splits = [asked.split] if asked.split else SPLITS
    known = {path.stem: path for split in splits for path in paths(split)}
    if unknown := [name for name in asked.names if name not in known]:
        parser.error(f"no video named {', '.join(unknown)}; there are {', '.join(known)}")
    for name in asked.names or known:
        try:
            seconds = build(load(known[name]), asked.out)
        except ModuleNotFoundError as error:
            if error.name != "piper":
                raise
            parser.exit(1, "The narrated videos need Piper: pip install piper-tts\n")
        print(f"{name}: {'up to date' if seconds is None else f'{seconds:.0f} s'}", flush=True)


if __name__ == "__main__":
    main()
