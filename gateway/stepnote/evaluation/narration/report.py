"""Each system's measures, beside those of the copied transcript."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields

from stepnote.document import Document
from stepnote.evaluation.narration.measures import Measures, copied, score
from stepnote.evaluation.narration.running import FAILED
from stepnote.evaluation.report.summary import Summary
from stepnote.evaluation.report.table import markdown_table
from stepnote.narrations import Narration


def results_of(
    narrations: Sequence[Narration], written: Mapping[str, Sequence[Document]]
) -> list[Summary]:
    """`written` has each system's documents, one for each narration."""
    baseline = score((narration, copied(narration)) for narration in narrations)
    results: list[Summary] = [{"system": "copied", **asdict(baseline), "failed": {}}]
    for name, documents in written.items():
        pairs = list(zip(narrations, documents, strict=True))
        measures = score((narration, document.steps) for narration, document in pairs)
        failed = {n.id: w.message for n, d in pairs for w in d.warnings if w.code == FAILED}
        results.append({"system": name, **asdict(measures), "failed": failed})
    return results


def results_table(results: Sequence[Summary]) -> str:
    keys = ["system", *(field.name for field in fields(Measures))]
    rows = [[*(_cell(r[key]) for key in keys), str(len(r["failed"]))] for r in results]
    return markdown_table([*keys, "failed"], rows)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
