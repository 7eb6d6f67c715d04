"""Finds talk that limits the order beside it: who may follow it, in which case, or how soon."""

import re
from enum import Flag, auto

from stepnote.pipeline.english.phrases import any_of
from stepnote.pipeline.english.words import numbers


class Side(Flag):
    NEITHER = 0
    EARLIER = auto()
    LATER = auto()


_PART = r"(?:bit|part|step|stage|one|job)s?"
_OVERSEER = (
    r"(?:teacher|adult|grown[- ]?up|parent|mum|mom|dad|instructor|technician|staff|supervisor|tutor"
    r"|demonstrator|pro|professional|electrician|plumber|doctor|paramedic"
    r"|(?:qualified|licen[sc]ed|certified|registered|trained)(?: \w+)?)s?"
)
_A_STEP = any_of(rf"""
    (?:th(?:is|at|ese|ose)|next|following|last) {_PART}|(?:this|that)(?:'s| is| will| has| must)
    (?:do|does|doing|handles?|leave|with) (?:this|that|it)|what (?:comes next|follows)|from here
    (?:do|does|handles?|leave|with) the \w+ing|the \w+ing (?:is|must|should|has|needs)
""")
_FOR_OTHERS = any_of(rf"""
    (?:for|to|by|ask|get|let|have|needs?|only|where)(?: [\w']+){{0,3}} {_OVERSEER}
    {_OVERSEER}(?:'s?)? (?:\w+ )?(?:job|task|turn|will|must|should|does|do|handles?|needs?|ha\w+ to)
    (?:for|to) me(?=[,.!]| to\b| only)|my job|{_PART}(?:'s| is) mine
    not (?:for )?(?:you|students|pupils|kids)
    (?:i'll|i will|i'm going to|i) do .*(?:for you|myself)|you (?:\w+ )?(?:just|only) watch
""")
# An adult may be the patient, and a professional an example to follow.
_NOT_RESERVED = any_of(r"""
    child|children|bab(?:y|ies)|infants?|dos(?:e|es|age)|same|how|way|(?:don't|no) (?:need|have to)
""")
_WHO = any_of(rf"""
    {_OVERSEER}[ -](?:only|demo(?:nstration)?)|demo(?:nstration)? only
    {_OVERSEER},? (?:it's )?(?:over to you|your turn)|(?:down|up) to (?:the|your|an?) {_OVERSEER}
    only (?:i|we) (?:do|can|may|get)|(?:students|pupils) (?:don't|do not|never)(?=[,.!])
    (?:you|students|pupils|kids)(?:'re not| are not| aren't) (?:allowed|cleared|permitted|trained)
""")
_CASE = any_of(rf"""
    (?:that|this)(?: {_PART})?(?:'s| is)? (?:\w+ed )?only (?:for|if|when|once|after|in case)
    (?:that|this)(?: {_PART})?(?:'s| is)? only (?:applies|goes for|needed|necessary|required)
    (?:that|this)(?: {_PART})?(?:'s| is) for (?:[\w'-]+ ){{1,4}}only
    last resort|(?<=, )don't bother
    (?:following|next {_PART}) is (?:\w+ )?for (?:people|those|anyone|when)
    (?:that|this)(?: {_PART})?(?:'s| is) (?:just )?(?:for (?:when|if|those|people|anyone)|if)
    (?:that|this)(?: {_PART})? (?:doesn't|does not) apply|(?:assum|presum)ing (?:that )?your?
    only (?:\w+ ){{0,3}}(?:do|need) (?:that|this)(?: {_PART})? (?:if|when|once|after|for|with|on)
    (?:do|need) (?:that|this)(?: {_PART})? only
    (?:skip|omit|(?:don't|do not) (?:do|need|bother with)) (?:that|this)(?: {_PART})? (?:if|unless)
    (?:if|unless) .*(?:skip|omit|ignore) (?:that|this|the (?:next|last))
""")
_IN_THAT_CASE = any_of(r"""
    ^(?:\w+,? )?(?:in (?:that|which) case|if (?:so|not|it (?:does|is|has)(?:n't)?)(?=,))
    ^(?:\w+,? )?if th(?:at|is)(?:'s (?:you|so|the case)| happens)
""")
_ONLY = re.compile(r"(?i)(?:[\w'-]+,? ){1,4}only[,.!]")
_TOO_SOON = any_of(rf"""
    before (?:you do|we do|doing) (?:that|so|any of that)|before (?:that|you do)(?=[,.!])
    before you even|(?:step one|first (?:step|job|thing)),? (?:though|mind)
    ^(?:\w+, )?but (?:first|before)|(?:that|this)(?: {_PART})? (?:\w+ )?comes (?:first|later|after)
    ^(?:\w+,? )?not (?:just )?(?:yet|now|today|straight away|right away|until|till|before|while)
    beforehand|(?:should|must) (?:already )?have (?:\w+ ){{1,6}}(?:first|already|by now)
""")
_FIRST = re.compile(
    r"(?i)(?<!\bthe)(?<!\bat)(?<!\bend)(?<!\bside)(?<!\bhead)(?<!\btip)(?<!\bleg)(?<!safety)"
    r" first(?=[,.!]| or\b| though\b)(?!.*\bthen\b)"
)
_AFTERTHOUGHT = any_of(r"""
    but|oh|though|mind|obviously|of course|actually|remember|(?:make|be) sure|always|otherwise
    or (?:it|you)|(?:it|them)(?: \w+)? first|must|(?:needs?|has|have|got) to
""")
_MOVES_ON = re.compile(r"(?i)(?:\w+,? )?(?:now|next|then)\b")
_IN_TURN = re.compile(r"(?i)(?:and )?(?:then|next)\b")
_AHEAD = any_of(r"next|following|follows|now(?! th(?:is|at))|from here|about to")
_BACK = any_of(r"that(?! (?:you|we|i|the|an?|it|is for)\b)|those|last|already")


def limited_by(sentence: str, *, is_order: bool = False, seems_to: bool = False) -> Side:
    """On which side the order stands that the sentence limits; on both, if it does not say.

    `seems_to`: a classifier takes it for a limit, so it needs no listed phrase.
    """
    if _comes_too_late(sentence):
        return Side.EARLIER
    if not is_order and _IN_THAT_CASE.match(sentence):
        return Side.LATER
    seems_to &= not _IN_TURN.match(sentence)
    is_bare_case = not is_order and _ONLY.match(sentence) and not numbers(sentence)
    if not (seems_to or _reserves_a_step(sentence) or _CASE.search(sentence) or is_bare_case):
        return Side.NEITHER
    sides = Side.LATER if _AHEAD.search(sentence) else Side.NEITHER
    sides |= Side.EARLIER if _BACK.search(sentence) else Side.NEITHER
    sides = sides or Side.EARLIER | Side.LATER
    return sides & Side.EARLIER if is_order else sides  # as a step, it is read before the later


def leans_on_a_case(order: str) -> bool:
    """ "In that case, add water" does not say in which."""
    return bool(_IN_THAT_CASE.match(order))


def _reserves_a_step(sentence: str) -> bool:
    for_others = _FOR_OTHERS.search(sentence) and not _NOT_RESERVED.search(sentence)
    return bool(_WHO.search(sentence) or (for_others and _A_STEP.search(sentence)))


def _comes_too_late(sentence: str) -> bool:
    """ "Oh, but unplug it first" is said after the order that it must precede."""
    is_afterthought = _FIRST.search(sentence) and _AFTERTHOUGHT.search(sentence)
    return bool(_TOO_SOON.search(sentence) or is_afterthought) and not _MOVES_ON.match(sentence)
