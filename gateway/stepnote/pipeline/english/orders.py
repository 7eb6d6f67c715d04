"""Recognises the sentences that plainly tell, or show, the viewer what to do.

The forms are listed, not the exceptions: a sentence that fits none never becomes an order.
"""

import re

from stepnote.pipeline.english.phrases import SEQUENCE
from stepnote.pipeline.english.words import action_verb, as_sentence, is_number, stem, verbs

_OPENING = re.compile(
    r"""(?:(?:ok(?:ay)?|so|now|next(?:\ up)?|then|and|but|alright|all\ right|right(?=,)|well
    |u[mh]|erm?|first(?:ly|\ of\ all|\ (?:off|up|things\ first)(?=,))?
    |second(?:ly|(?=,))|third(?:ly|(?=,))|finally|lastly
    |last(?=,)|again|also|after\ that|afterwards|instead(?!\ of)|just|simply|basically|please
    |this\ time|here(?=\ (?:i|we)\b)|at\ this\ point|to\ (?:start|begin|finish)(?:\ with
    |\ off)?(?=,)|step\ \w+|like(?!\ and)|you\ know|guys|cool(?=,|\ so)|great|good(?=,)|yeah
    |anyway|remember(?=[,:])|last\ but\ not\ least|from\ (?:here|there)|meanwhile|of\ course
    |obviously
    |today(?=,?\ (?:you|we)\ (?:must|should|need|have\ to))|for\ (?:the|this)
        \ (?:next\ |first\ |last\ )?(?:part|step|bit)
    |(?:number\ )?(?:one|two|three|four|five|\d)(?=[,:.]\ ))\b[\s,:.–—-]*)*""",
    re.IGNORECASE | re.VERBOSE,
)
_SOFTENER = r"(?:\ (?:just|now|then|also|first|really|actually|basically|simply))*"
_INTENTION = re.compile(
    rf"""(?:i\ (?:like|prefer|tend)\ to|i(?:\ want|\ need|'d\ like)\ you\ to|try\ (?:to|and)
    |i(?:'d|\ would)?\ (?:recommend|suggest)(?:\ that)?
    |(?:i|we|you)(?:'m|'re|'ll|\ am|\ are|\ will|\ shall|\ should|\ must|\ can)?{_SOFTENER}
        (?:\ (?:going\ to|gonna))?(?:\ (?:need|want|have|got)\ to|\ wanna)?
    |let's|let\ us|let\ me|go\ ahead\ and|(?:don't|do\ not|never)\ forget\ to|remember\ to
    |(?:be|make)\ sure\ to|it(?:'s|\ is)\ (?:now\ )?(?:important|time|essential|best)\ to|time\ to
    |(?:what|all|the\ (?:\w+\ )?thing)\ (?:i|we|you)[\w'\ ]{{0,24}}?
        \ do(?:\ now|\ next|\ here|\ first)?\ is(?:\ to)?
    |(?:the|our|your)\ (?:\w+\ (?:step|job|thing|bet)|trick|key|idea
        |(?:right|correct|proper|safe)\ way)\ is(?:\ to)?
    |all\ that(?:'s|\ is)\ left(?:\ to\ do)?\ is(?:\ to)?
    ){_SOFTENER},?\ """,
    re.IGNORECASE | re.VERBOSE,
)
_MANNER = r"(?:(?:very |and )?(?:\w+ly|always),? )*"
_UNDER_WAY = re.compile(
    rf"(?:(?:i|we)(?:'m|'re|'ve| am| are| have)(?: just| now| then)*|(?:start|begin) (?:off )?by) "
    rf"({_MANNER})(\w+(?:ing|ed)|put|cut|set|taken|lit)\b(.*)",
    re.IGNORECASE,
)
_PASSIVE = re.compile(
    r"(?P<thing>(?!.*\b(?:when|if|as|because|once|after|that|which|not|no|never|often|sometimes)\b)"
    r"[^,]{2,70}?) (?P<how>(?:should|must|needs? to|has to|have to) be"
    r"|(?:is|are) being|is|are|gets?) (?:then |now |first )?"
    rf"(?P<manner>{_MANNER})(?P<verb>\w+(?:ed|en)|put|cut|set|lit|held)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_PAST = re.compile(rf"(?:i|we)(?: just| then| first)? {_MANNER}(\w+)", re.IGNORECASE)
# "Once it boils, add the rice": the opening clause is part of the order.
_SETTING = re.compile(
    r"(?:to|if|should|when|once|after|before|while|with|without|as|in|on|for|at|from|every"
    r"|each|that|over"
    r"|\w+ing)\b(?![^,]*\b(?:says?|said|tells?|told|thinks?|thought|people)\b)[^,:]{2,90}[,:] "
    r"|[^.?]{2,90}\? ",
    re.IGNORECASE,
)
_DETERMINER = re.compile(r"(?:the|a|an|your|our|my|it|them|this|these|some|each|both|all|any)$")
_PARTICLE = re.compile(r"(?:up|down|off|out|on|over|for|until|about|everything|\w+ly|)$")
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
    |h+m+|nope|ah|ha|hey|huh|yep|ugh|overall|anyway|together|except|only|try|worse|better)$""",
    re.VERBOSE,
)
_AFTER_A_LEAD = re.compile(
    rf"(?:\b(?:i|we|you)(?:'\w+| \w+){{0,2}}?|\b(?:were|was|be|is to)"
    rf"|:|go ahead and|, (?:and|then|so|just)) {_MANNER}"
    r"(?=(\w+) (?:the|a|an|it|them|your|some|in|on|into|with|to|up|off|for)\b)",
    re.IGNORECASE,
)
_NOT_AN_ACT = re.compile(
    r"(?:let (?:me|us|\w be)|take (?:a (?:\w+ )?look|care)|keep in mind|note (?:that|how)"
    r"|get started|(?:go|move) (?:on|over|through)|(?:start|begin)\W*$"
    r"|(?:read|start) (?:about|with a)\b"
    r"|make (?:a note|sense|no mistake)|wait (?:a|and see)|find out|check (?:this|it) out)"
)


def as_order(sentence: str) -> str | None:
    """The narrator's own words as an order, or None if the sentence is not plainly one."""
    text = re.sub(r"(?i)^in (?:goes|go|with) ", "add ", _after(_OPENING, sentence))
    announced = bool(SEQUENCE.search(sentence))
    order = None if "? " in text else _direct(text) or _retold(text, announced=announced)
    if not order and (setting := _SETTING.match(text)):
        main = _direct(_after(_OPENING, text[setting.end() :]))
        main = main and (as_sentence(main) if setting[0].endswith("? ") else main)
        order = main and re.sub(r"(?i)^that ", "so that ", setting[0]) + main
    return as_sentence(order) if order else None


def is_imperative(sentence: str) -> bool:
    setting = _SETTING.match(sentence)
    return _commands(sentence) or bool(setting and _commands(sentence[setting.end() :]))


def recounts_an_action(sentence: str) -> bool:
    """ "I added salt" may be a step of the procedure, or a story of what went wrong."""
    past = _PAST.match(_after(_OPENING, sentence))
    return bool(past and action_verb(past[1]) in verbs("concrete"))


def may_instruct(sentence: str) -> bool:
    """Whether a sentence that is not plainly an order still seems to say what to do."""
    return any(action_verb(verb) in verbs("concrete") for verb in _AFTER_A_LEAD.findall(sentence))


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
        doing = re.match(rf"({_MANNER})(\w+ing)\b(.*)", rest)
    if doing and (verb := action_verb(doing[2])) and verb != "go":
        rest = f"{doing[1]}{verb}{doing[3]}"
    lead = text.removesuffix(rest).lower()
    planned = bool(re.search(r"(?:i|we)(?:'ll| will)|(?:i|we)\b.* (?:going to|gonna)", lead))
    return rest if _commands(rest, after_subject=rest != text, planned=planned) else None


def _retold(text: str, *, announced: bool) -> str | None:
    passive = _PASSIVE.match(text)
    verb = passive and action_verb(passive["verb"])
    if not passive or verb not in verbs("concrete"):
        return None
    if not (announced or passive["how"] not in ("is", "are") or verb in verbs("events")):
        return None
    thing = passive["thing"]
    thing = thing[0].lower() + thing[1:] if re.match(r"A |[A-Z][a-z]+\b", thing) else thing
    return f"{passive['manner']}{verb} {thing}{passive['rest']}"


def _commands(text: str, *, after_subject: bool = False, planned: bool = False) -> bool:
    text = re.sub(r"^(?:double|half|pre|re)[- ](?!the\b|an?\b)", "", text.lower())
    if not action_verb(text.partition(" ")[0]):  # "apply" ends like an adverb
        text = re.sub(f"^{_MANNER}", "", text)
    if _NOT_AN_ACT.match(text) or text.rstrip().endswith("?"):
        return False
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
    if verb in verbs("also nouns"):
        finite = re.search(r"\b(?:is|are|was|were|has|have|will|can)\b", text)
        # "Dilute acid reacts", but "Heat water in a pan".
        is_subject = finite or second == "of" or re.search(r"[^su]s\b", f"{second} {third}")
        return bool(_PARTICLE.match(second)) or not is_subject
    return second == "sure" or not (_AUXILIARY.match(second) or _AUXILIARY.match(third))
