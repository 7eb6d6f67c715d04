"""Who a given step is for: from its `audience`, or from the mark that exports put in its text."""

import re

from stepnote.media.cuetext import excerpt, one_line
from stepnote.media.steprows import StepRow

_MARK = re.compile(r"\[teacher[ -]only\] ?", re.IGNORECASE)
_EVERYONE = re.compile(r"|everyone|everybody|all|(?:pupil|student|learner)s?")
_TEACHER = re.compile(r"teachers?(?:[ _-]only)?")


def audience_and_text(row: StepRow) -> tuple[str, str | None]:
    """A word that is not known is refused, since a guess could give pupils a teacher's step."""
    given = "" if row.audience is None else one_line(str(row.audience)).casefold()
    if not (_TEACHER.fullmatch(given) or _EVERYONE.fullmatch(given)):
        raise row.error(
            f'the audience "{excerpt(row.audience)}" is not known; '
            "write teacher or everyone, or leave it empty"
        )
    text = row.text or ""
    # Anywhere in the text, since a YouTube chapter may hold several steps.
    is_teachers = _TEACHER.fullmatch(given) or _MARK.search(text)
    if opening := _MARK.match(text):
        text = text[opening.end() :]
    return "teacher" if is_teachers else "everyone", text or None
