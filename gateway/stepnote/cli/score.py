"""`stepnote score`."""

import json
from argparse import Namespace
from collections.abc import Sequence

from stepnote.cli.console import Progress, complain
from stepnote.errors import InputError
from stepnote.evaluation.row_file import read_rows
from stepnote.evaluation.rows import Row, by_video
from stepnote.evaluation.scoring import Report, score


def main(arguments: Namespace) -> int:
    metrics = None if arguments.metrics is None else arguments.metrics.replace(",", " ").split()
    models = dict(map(_role_and_model, arguments.model))
    rows = read_rows(arguments.file)
    with Progress() as progress:
        report = score(rows, metrics, models=models, progress=progress)
    for warning in report.warnings:
        complain(warning)
    print(_as_json(rows, report) if arguments.json else _as_text(rows, report))
    return 0


def _role_and_model(choice: str) -> tuple[str, str]:
    role, _, model = choice.partition("=")
    if not model:
        raise InputError(f"--model {choice} is not ROLE=MODEL; write it as in nli=./my-model.")
    return role, model


def _counts(rows: Sequence[Row]) -> dict[str, int]:
    return {
        "rows": len(rows),
        "videos": len(by_video(rows)),
        "missing_predictions": sum(not row.text for row in rows),
        "missing_references": sum(not row.references for row in rows),
    }


def _as_json(rows: Sequence[Row], report: Report) -> str:
    values = {key: result.value for key, result in report.scores.items()}
    rest = {"models": report.models, "not_computed": report.not_computed}
    return json.dumps(values | _counts(rows) | rest, ensure_ascii=False, allow_nan=False)


def _as_text(rows: Sequence[Row], report: Report) -> str:
    lines = ["; ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in _counts(rows).items()), ""]
    width = max(map(len, report.scores), default=0)
    lines += [
        f"{key:<{width}} {result.value:9.4f}  {report.models.get(key, '')}".rstrip()
        for key, result in report.scores.items()
    ]
    causes: dict[str, list[str]] = {}
    for key, cause in report.not_computed.items():
        causes.setdefault(cause, []).append(key)
    for cause, keys in causes.items():
        lines += ["", f"Not computed: {', '.join(keys)}", f"  {cause}"]
    return "\n".join(lines)
