"""Whether steps have a safety note, in percent. What a note says is not judged."""

from collections.abc import Sequence

from stepnote.errors import InputError
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, from_rows, mean_of_rows, referenced


def frequency(rows: Sequence[Row]) -> list[Score]:
    return [mean_of_rows(rows, (100 * given for given in _notes(rows, "prediction_safety")))]


def agreement(rows: Sequence[Row]) -> list[Score]:
    """Agreement, which ExpStar calls precision; then precision and recall in the usual sense."""
    pairs = list(
        zip(_notes(rows, "prediction_safety"), _notes(rows, "reference_safety"), strict=True)
    )
    return [
        mean_of_rows(rows, (100 * (given == due) for given, due in pairs)),
        from_rows(rows, ((100 * (given and due), given) for given, due in pairs)),
        from_rows(rows, ((100 * (given and due), due) for given, due in pairs)),
    ]


def _notes(rows: Sequence[Row], side: str) -> list[bool]:
    """Once any row says whether it has a note, a row that does not say has none."""
    stated = [getattr(row, side) for row in referenced(rows)]
    if all(value is None for value in stated):
        raise InputError(
            'The rows do not say which steps have a safety note; add "reference_safety" and '
            '"prediction_safety", each the note, or true, false or null.'
        )
    return [bool(value) for value in stated]
