"""Recognises the sentences that plainly tell, or show, the viewer what to do.

The forms are listed, not the exceptions: a sentence that fits none never becomes an order.
"""

import re
from collections.abc import Callable, Iterator

from stepnote.pipeline.english.fragments import is_a_switch, with_its_verb
from stepnote.pipeline.english.phrases import FINITE, SEQUENCE
from stepnote.pipeline.english.polish import addressed, in_step_with_the_first
from stepnote.pipeline.english.retelling import MANNER, from_passive, from_past, from_third_person
from stepnote.pipeline.english.words import (
    action_verb,
    as_sentence,
    is_number,
    is_past,
    numbers,
    stem,
    verbs,
)

_OPENING = re.compile(
    r"""(?:(?:ok(?:ay)?|so|now|next(?:\ up)?(?!\ (?:is|are|comes?|to)\b)
    |then|and|but|alright|all\ right|right(?=,)|well
    |u[mh]|erm?|first(?:ly|\ of\ all|\ (?:off|up|things\ first)(?=,))?
    |second(?:ly|(?=,))|third(?:ly|(?=,))|finally|lastly
    |last(?:\ (?:thing|step|job|of\ all))?(?=,)|before\ (?:everything|anything\ else|all)(?=,)
    |o?oh(?=,)|honestly|again|also|after\ that|(?:immediately\ )?afterwards
    |instead(?!\ of)|just|simply|basically|please
    |this\ time|here(?=\ (?:i|we)\b)|at\ this\ point|to\ (?:start|begin|finish)(?:\ with
    |\ off)?(?=,)|step\ \w+|like(?!\ and)|you\ know|guys|cool(?=,|\ so)|great|good(?=,)|yeah
    |anyway|remember(?=[,:])|last\ but\ not\ least|from\ (?:here|there)|meanwhile|of\ course
    |obviously|(?:everyone|everybody|folks)(?=,)
    |today(?=,?\ (?:you|we)\ (?:must|should|need|have\ to))|for\ (?:the|this)
        \ (?:next\ |first\ |last\ )?(?:part|step|bit)
    |(?:number\ )?(?:one|two|three|four|five|\d)(?=[,:.]\ ))\b[\s,:.–—-]*)*""",
    re.IGNORECASE | re.VERBOSE,
)
_SOFTENER = r"(?:\ (?:just|now|then|also|first|really|actually|basically|simply))*"
_TO_THE_CLASS = re.compile(
    r"(?i)(?:can|could) (?:you all|everyone|everybody)(?: now| just| please)* ((\w+).*?)[.?]?$"
)
_INTENTION = re.compile(
    rf"""(?:i\ (?:like|prefer|tend)\ to|i(?:\ want|\ need|'d\ like)\ you\ to|try\ (?:to|and)
    |i(?:'d|\ would)?\ (?:recommend|suggest)(?:\ that)?
    |(?:i|we|you)(?:'m|'re|'ll|\ am|\ are|\ will|\ shall|\ should|\ must|\ can)?{_SOFTENER}
        (?:\ (?:going\ to|gonna))?(?:\ (?:need|want|have|got)\ to|\ wanna|(?<=must)\ to)?
    |let's|let\ us|let\ me|go\ ahead\ and|(?:don't|do\ not|never)\ forget\ to|remember\ to
    |(?:be|make)\ sure\ to|time\ to|it\ pays\ to
    |it(?:'s|\ is){_SOFTENER}\ (?:(?:a\ (?:case|matter|question)\ of|worth)(?=\ \w+ing\b)
        |(?:important|time|essential|best|a\ good\ idea)(?:\ now|\ at\ this\ \w+)?\ to)
    |(?:what|all|(?:the\ (?:\w+\ )?|last\ |only\ )?(?:thing|bit|part))\ (?:i|we|you)[\w'\ ]{{0,24}}?
        \ do(?:\ now|\ next|\ here|\ first)?\ is(?:\ to)?
    |(?:the|our|your)\ (?:\w+\ (?:step|job|task|move|thing|bet)|(?<=our\ )(?:job|task)
        |trick|key|idea|(?:right|correct|proper|safe)\ way)(?:\ now|\ here)?\ is(?:\ to)?
    |all\ that(?:'s|\ is)\ left(?:\ to\ do)?\ is(?:\ to)?
    ){_SOFTENER},?\ """,
    re.IGNORECASE | re.VERBOSE,
)
_UNDER_WAY = re.compile(
    rf"(?:(?:i|we)(?:'m|'re|'ve| am| are| have)(?: just| now| then)*|(?:start|begin) (?:off )?by) "
    rf"({MANNER})(\w+(?:ing|ed)|put|cut|set|taken|lit)\b(.*)",
    re.IGNORECASE,
)
_IN_GOES = re.compile(r"(?i)^in (?:goes|go|with) ")
_PAST = re.compile(rf"(?:i|we)(?: just| then| first)? {MANNER}(\w+)", re.IGNORECASE)
_SETTING = re.compile(
    r"(?:to|if|should|when|once|after|before|while|with|without|as|in|on|for|at|from|every"
    r"|each|that|over|don't worry"
    r"|\w+ing)\b(?![^,]*\b(?:says?|said|tells?|told|thinks?|thought|people)\b)[^,:]{2,90}[,:] "
    r"|[^.?]{2,90}\? ",
    re.IGNORECASE,
)
_UNMARKED_SETTING = re.compile(
    r"(?:with|using|in|on|once|when|after|while)\b(?: [\w'-]+){1,9}? (?=(?:i|we)(?:'\w+)? )",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(
    r"(?:if|when|whenever) (?:you|we|i) (?!(?:are|have|need|want|like|prefer|see|hear|feel|notice"
    r"|get|reach|finish|can|cannot)\b)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"([^?]{3,90}?), (so|and) ", re.IGNORECASE)
_MAY_MATTER = re.compile(
    r"(?i)n't\b|\b(?:not|no|never|if|unless|when|once|says?|said|people|some|they|s?he|could|would)\b"
)
_OTHER_DAY = re.compile(r"(?i)\b(?:already|tonight|tomorrow|yesterday|next week)\b|today\W*$")
_DETERMINER = re.compile(r"(?:the|a|an|your|our|my|it|them|this|these|some|each|both|all|any)$")
_PARTICLE = re.compile(
    r"(?:up|down|off|out|on|over|for|until|about|everything|that|those|their|whether|if|\w+ly|)$"
)
_AUXILIARY = re.compile(r"(?:is|are|was|were|has|have|had|will|would|can|could|should|must|may)$")
_NO_VERB = re.compile(
    r"""(?:\w+(?:ly|ing|ed|[^s]s|'\w+)|is|are|was|were|has|have|had|do|did|does|be|will|would
    |can|could|should|must|may|might|in|on|at|of|to|for|by|with|from|into|onto|over|under
    |above|below|inside|outside|after|before|during|without|within|through|throughout|around
    |about|across|behind|between|near|beside|against|along|like|unlike|despite|if|when|while
    |once|since|because|although|though|unless|until|whether|where|whenever|what|which|who|why
    |how|that|this|here|there|not|no|never|nor|or|all|both|half|such|quite|rather|even|maybe
    |perhaps|often|yet|still|thus|hence|therefore|however|otherwise|meanwhile|today|later|soon
    |given|yes|yeah|oh|wow|sorry|oops|avoid|ignore|mind|plus|maybe|i|you|we|they|he|she|it
    |h+m+|nope|ah|ha|hey|huh|yep|ugh|overall|anyway|together|except|only|try|worse|better
    |off|out|up|down|back)$""",
    re.VERBOSE,
)
_AFTER_A_LEAD = re.compile(
    rf"(?:\b(?:i|we|you)(?:'\w+| \w+){{0,2}}?|\b(?:were|was|be|is to)"
    rf"|:|go ahead and|, (?:and|then|so|just)) {MANNER}"
    r"(?=(\w+)(?: (?:the|a|an|it|them|your|some|in|on|into|with|to|up|off|for)\b|(?<!ed)\.$))",
    re.IGNORECASE,
)
# A later verb of an order whose first was misheard.
_IN_A_SERIES = re.compile(r"(?:,| and) (\w+)(?= (?:the|an?|it|them|your)\b)")
_WANTED = re.compile(r"(?i)(?:so,? )?what you (?:\w+ )?want is |then it's (?:\w+ )?(?:into|onto) ")
# "Could you rinse it?", "Sure, rinse it" and "It wants a good rinse".
_HINTED = re.compile(
    r"(?i)(?:^(?:can|could|would|will) you(?: now| just| please)*|^\w+,"
    r"|^(?:it|that|this|they) (?:\w+ )?(?:needs?|has|have) to"
    r"|\b(?:wants|needs|gets) an?(?: (?:good|quick|little|gentle|thorough|light|final))?) (\w+)\b"
    r"(?! (?:is|are|was|has|will|can)\b)"
)
# "Left foot on the pedal": a place for something, and no word that could be a verb.
_PLACING = re.compile(
    r"(?i)(?!(?:the|an?|th[ie]se?|that)\b)"
    r"(?:(?!(?:i|we|you|they|here|welcome|not?)\b)\w+(?<!s)(?<!ed)(?<!ing) ){1,5}"
    r"(?:on|onto|into|over|under|against) (?:the|your) |then,? (?:straight )?back to "
)
# "Stopper out": a thing, and the way that it goes. Which verb is meant is not plain.
_CLIPPED = re.compile(
    r"(?i)(?!(?:the|an?|th\w+|it|i|we|you|all|so|and|from|later|right|way|spot|straight|not?)\b)"
    r"(?:\w+ )?(\w+)(?<!ing)(?<!ed) (?:back )?(?:in|out|on|off)(?:[.!,]|$| and\b)"
)
_IDIOMS = {"come", "go", "hang", "carry", "move", "look", "watch", "now", "time", "peace", "far"}
_CAUSING = re.compile(r"have (?:them|him|her|someone|(?:the|your|an?) \w+) (\w+) \w")
_NOT_AN_ACT = re.compile(
    r"(?:let (?:me|us|\w be)|take (?:a (?:\w+ )?look|care)|keep in mind|note (?:that|how)"
    r"|get (?:started|going|cracking)|(?:go|move) (?:on|over|through)|(?:start|begin|crack on)\W*$"
    r"|(?:read|start) (?:about|with a)\b"
    r"|make (?:a note|sense|no mistake)|wait (?:a|and see)|find out|check (?:this|it) out)"
)


def as_order(sentence: str, *, report: bool = False) -> str | None:
    """The narrator's own words as an order, or None if the sentence is not plainly one.

    In a `report`, what was done, or what somebody else does, counts too.
    """
    text = _IN_GOES.sub("add ", _after(_OPENING, sentence))
    asked = _TO_THE_CLASS.match(text)
    if asked and asked[2] in verbs("concrete") and asked[2] not in ("smell", "taste"):
        text = asked[1]
    announced = bool(SEQUENCE.search(sentence))

    def read(words: str) -> str | None:
        if not words or "? " in words:
            return None
        retold = _retold(words, announced=announced, report=report)
        return retold if is_a_switch(words) else _direct(words) or retold

    if not (order := read(text) or _after_a_setting(text, read) or _after_a_remark(text)):
        return None
    return as_sentence(addressed(order))


def is_imperative(sentence: str) -> bool:
    setting = _SETTING.match(sentence)
    return _commands(sentence) or bool(setting and _commands(sentence[setting.end() :]))


def recounts_an_action(sentence: str) -> bool:
    """ "I added salt" may be a step of the procedure, or a story of what went wrong."""
    past = _PAST.match(_after(_OPENING, sentence))
    return bool(past and is_past(past[1]) and action_verb(past[1]) in verbs("concrete"))


def may_instruct(sentence: str) -> bool:
    """Whether a sentence that is not plainly an order still seems to say what to do."""
    led = (action_verb(verb) for verb in _AFTER_A_LEAD.findall(sentence))
    hinted = (verb.lower() for verb in _HINTED.findall(sentence) if verb not in verbs("also nouns"))
    if any(verb in verbs("concrete") for verb in (*led, *hinted, *_IN_A_SERIES.findall(sentence))):
        return True
    clipped = _CLIPPED.match(without_opening(sentence))
    places = _PLACING.match(sentence) or (clipped and clipped[1].lower() not in _IDIOMS)
    return bool(_WANTED.match(sentence) or (places and not FINITE.search(sentence)))


def without_opening(sentence: str) -> str:
    return _after(_OPENING, sentence)


def _after(opening: re.Pattern[str], text: str) -> str:
    match = opening.match(text)
    return text[match.end() :] if match else text


def _direct(text: str) -> str | None:
    rest = text
    while (shorter := _after(_INTENTION, rest)) != rest:
        rest = _after(_OPENING, shorter)
    doing = _UNDER_WAY.match(text) or _UNDER_WAY.match(rest)
    if not doing and rest != text:  # "The next job is sanding it."
        doing = re.match(rf"({MANNER})(\w+ing)\b(.*)", rest)
    if doing and (verb := action_verb(doing[2])) and verb != "go":
        rest = f"{doing[1]}{verb}{in_step_with_the_first(doing[3])}"
    lead = text.removesuffix(rest).lower()
    expected = re.search(r"you(?:'ll| will| should) $", lead) and re.match(r"get|find|feel", rest)
    if expected or (rest != text and _OTHER_DAY.search(rest)):
        return None
    planned = bool(re.search(r"(?:i|we)(?:'ll| will)|(?:i|we)\b.* (?:going to|gonna)", lead))
    return rest if _commands(rest, after_subject=rest != text, planned=planned) else None


def _retold(text: str, *, announced: bool, report: bool) -> str | None:
    told = from_passive(text, announced=announced, report=report)
    if report:
        told = told or from_past(text) or from_third_person(text)
    return told or with_its_verb(text, announced=announced)


def _after_a_setting(text: str, read: Callable[[str], str | None]) -> str | None:
    """The opening clause of "Once it boils, add the rice" is part of the order."""
    for setting in _settings(text):
        main = _after(_OPENING, text[len(setting) :])
        # "If you rub it, you'll wipe it off" tells what would follow.
        if _SUPPOSED.match(setting) and re.match(r"(?i)(?:you|we|i|it|they|the)\b", main):
            return None
        if order := read(main):
            if setting.endswith("? "):
                return setting + as_sentence(order)
            setting = re.sub(r"(?i)^that ", "so that ", setting.rstrip(", "))
            return f"{setting}{' ' if setting.endswith(':') else ', '}{order}"
    return None


def _settings(text: str) -> Iterator[str]:
    if first := _SETTING.match(text):
        yield first[0]
        # It may go on: "If it is dry, and still warm, ...".
        if more := re.match(r"(?:and|or|but|\w+ \w+ \w+(?=,))[^,:]{0,60}, ", text[first.end() :]):
            yield first[0] + more[0]
    if unmarked := _UNMARKED_SETTING.match(text):
        yield unmarked[0]


def _after_a_remark(text: str) -> str | None:
    """For "It is sticky, so wash your hands"."""
    lead = _REMARK.match(text)
    if not lead or _MAY_MATTER.search(lead[1]) or numbers(lead[1]):
        return None
    main = _IN_GOES.sub("add ", text[lead.end() :])
    is_addressed = lead[2] == "so" or re.match(r"(?i)(?:then )?(?:i|we|let's)\b", main)
    named = {action_verb(word) for word in re.findall(r"\w+", lead[1])}
    if not is_addressed or (lead[2] != "so" and named.intersection(verbs("concrete"))):
        return None
    order = _direct(re.sub(r"^go (?:and )?", "", _after(_OPENING, main)))
    return order if order and order.split()[0].lower() in verbs("concrete") else None


def _commands(text: str, *, after_subject: bool = False, planned: bool = False) -> bool:
    text = re.sub(r"^(?:double|half|pre|re)[- ](?!the\b|an?\b)", "", text.lower())
    if not action_verb(text.partition(" ")[0]):  # "apply" ends like an adverb
        text = re.sub(f"^{MANNER}", "", text)
    if _NOT_AN_ACT.match(text) or text.rstrip().endswith("?"):
        return False
    if (causing := _CAUSING.match(text)) and not after_subject:
        return causing[1] in (*verbs("concrete"), *verbs("general"), "lie")
    verb, second, third, *_ = [*re.findall(r"[\w'.]*\w", text), "", "", ""]
    has_object = bool(_DETERMINER.match(second)) or is_number(stem(second))
    if verb not in verbs("concrete") and verb not in verbs("general"):
        # Only a verb comes between the start of a sentence and "the".
        unknown = verb.isalpha() and verb not in verbs("mental") and not _NO_VERB.match(verb)
        is_verb = unknown and not action_verb(verb) and not is_number(stem(verb))
        takes_object = _DETERMINER.match(second) or verb == "ensure" or (planned and second)
        return bool(takes_object) and is_verb and not text.startswith(f"{verb},")
    if has_object or after_subject:
        return True
    if second.endswith("n't"):  # "Paint won't stick"
        return False
    if second == "and" and not action_verb(third):  # "Coat and gloves are on"
        return not FINITE.search(text)
    if verb in verbs("also nouns"):
        finite = re.search(r"\b(?:is|are|was|were|has|have|will|can)\b", text)
        # "Dilute acid reacts", but "Heat water in a pan".
        is_name = second in verbs("concrete") and not third  # "Drill press"
        is_subject = (
            is_name or finite or second == "of" or re.search(r"[^su]s\b", f"{second} {third}")
        )
        return bool(_PARTICLE.match(second)) or not is_subject
    return second == "sure" or not (_AUXILIARY.match(second) or _AUXILIARY.match(third))
