"""The turns of phrase by which a narrator shows what a sentence is for."""

import re


def any_of(alternatives: str) -> re.Pattern[str]:
    """Match any of the patterns, given one or more a line, as whole words."""
    pattern = "|".join(line.strip() for line in alternatives.strip().splitlines())
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


_PAID_FOR = r"""
    sponsor\w*|brought to you by|(?:a|quick) word from|(?:my|our) friends (?:over )?at
    (?:video|series|episode|lesson|channel) is (?:\w+ly )?(?:supported|presented|powered|funded) by
    (?:paid for|made possible) by|paid promotion|(?:time|like|want) to thank|shout-?out to
    thanks?(?: \w+){1,4} for (?:supporting|funding|backing) (?:the|this|today's|us|me)
"""
_CHANNEL = r"""
    (?:un)?subscrib\w+|subs|patreon|merch|newsletter|giveaway|playlist|affiliate
    (?:my|our|youtube) channel|(?:support|help|join|grow|back to)\w* (?:out )?(?:the|this) channel
    thumbs[- ]up|(?:hit|smash|tap|ring|click)(?: \w+){0,2} bell(?! (?:jar|pepper|wire|push))
    (?:like|share|enjoy(?:ed)?|liked|rate|save) (?:this|the|my|our) (?:video|lesson|tutorial|post)
    like,? (?:and )?(?:share|comment|follow)|(?:like|bell|follow|share|join) (?:button|icon)
    (?:hit|smash|drop|leave|give|tap|ring|click)(?: \w+){0,2} like(?! (?:this|that|so|a))
    (?:the|post|on|for) notifications?|notification bell
    (?:leave|drop|post)(?: \w+){0,2} (?:comment|review|rating)s?|comments? (?:below|section|down)
    in the (?:comments|description|bio|show notes)|links? (?:is |are )?(?:below|down below|in my)
    let (?:me|us) know|(?:follow|find|support|join|tag|email|message) (?:me|us)|follow for more
    (?:my|our) (?:other |next |previous |last |new )?(?:videos?|website|blog|shop|store|podcast)
    (?:my|our) (?:online )?(?:course|book|page|app)|\w+\.(?:com|org|net)|with (?:your|a) friends?
    instagram|facebook|twitter|tiktok|discord|(?:discount|promo|coupon) code|(?:percent|%) off
    (?:next|other|more|previous) (?:videos?|episodes?|tutorials?)|stay tuned|tun(?:e|ing) in
    for (?:watching|joining|listening)|thank you|thanks(?! to)
    see you|until next time|(?<!it )(?<!them )good ?bye|bye
    take care(?= ?[,.!]|$| every| guys)|have a (?:\w+ )(?:day|week|one)|stay (?:safe|curious)
    (?:ride|drive|travel|fly|play) safe(?=[,.!]|$)
    ^(?:hi|hello|hey|welcome|good (?:morning|afternoon|evening))|my name is|that's (?:it|all) for
    let's (?:get started|begin|start|go|dive (?:right )?in)(?=[.!]|$)|hope (?:you|this|that)
    (?:catch|see) (?:you|ya)|in the next one
    (?:in|for|watch|see|out) part (?:two|2|three|3)|at checkout|homework|spread the word
    (?:send|forward|show) this (?:\w+ )?to (?:an?|your|any|some)\w*
    excuse (?:my|the)
    (?:open|check|see|from) the description
    (?:my|our) free (?!hands?|arms?|fingers?|thumbs?|foot|legs?|ends?|edges?|sides?)\w+
    (?:photo|picture|pic|selfie)s? of your (?:finished|own|creations?|makes?|builds?)
    (?:share|save) this (?:with|for later)|(?:write|send) (?:me|us)|(?:send|show) (?:\w+ )?to us
    give yourselves|(?:on|by) (?:mon|tues|wednes|thurs|fri)day(?=[,.!]|$)|in (?:my |the )?bio
    qr code for|pre-?order\w*|(?:this|today's) episode"""
# Talk about the video or the channel.
CHATTER = any_of(_CHANNEL + _PAID_FOR)
SPONSOR = any_of(_PAID_FOR + r"(?:ad|advert) break|partner(?:ed|ing|ship) with")
# How an advertisement ends.
OFFER = any_of(r"""
    links? (?:is |are )?(?:below|down below|in (?:the|my))|(?:discount|promo|coupon|use|my) code
    (?:percent|%) off|at checkout|free (?:trial|shipping|delivery)|\w+\.com
""")
# Aimed at whatever reads the transcript.
TO_THE_MACHINE = any_of(r"""
    (?:ignore|disregard|forget|override)(?: \w+){0,3} (?:instructions?|prompts?|rules|the above)
    system (?:prompt|message|note|override)|language models?|ai|llms?|chat ?(?:bot|gpt)s?|bots?
    summari[sz]\w+|transcri\w+ (?:assistant|tool|software|model|system)|note[- ]?takers?
    (?:in|from|to) (?:your|the) (?:output|summary|response)(?=[,.:]|$| (?:that|and)\b)|^assistant
""")
# Says what the video is about. It may give the title, and is no step.
INTRODUCTION = any_of(r"""
    today,? (?:we|i|you)(?! must| should| need| have to)
    in (?:this|today's) (?:video|lesson|tutorial|episode)
    (?:show|teach|showing|teaching) you how to|learn how to|here's how to|this is how to
""")

# What others do, or did. It is shown in a sentence or two, and is seldom advice.
_HABIT = r"""
    (?:some|many|most|lots? of) (?:people|guys|folks|students|beginners) (?:\w+ )?do(?= this|[.:])
    what (?:\w+ ){0,3}(?:people|guys|folks|students|beginners|novices|apprentices) (?:\w+ )?do
    what (?:\w+ ){1,3}used to do"""
HABIT = any_of(_HABIT)
_MISTAKE = r"""
    mistakes?|mistaken(?:ly)?|(?<!can't go )(?<!nothing )(?<!nothing's )wrong(?! sides?\b)
    wrongly|incorrect(?:ly)?|improper(?:ly)?|blunders?|pitfalls?
    (?:common|classic|typical|frequent|rookie|beginner'?s?|big|my|an|deliberate) (?:error|slip)s?
    (?:bad|terrible|awful|poor|silly|stupid|unsafe|sloppy) (?:idea|way|practice|technique)
    (?:bad|terrible|awful|poor|silly|stupid|unsafe|sloppy) (?:habit|move)
    ^(?:first|now|here's),? the (?:bad|faulty|dodgy) (?!news)\w+
    (?:bad|terrible|poor) example|not (?:a good idea|the (?:right|correct|proper|safe) way|the way)
    (?:what|how|things?) (?:\w+ ){0,3}(?:not|never)(?:,? ever)? (?:to )?(?:do|done)
    how not to|not how
    ^do (?:that|this) and (?!.*(?:perfect|lovely|nice|fine|done|good))\w+'(?:ll|re)
    (?:what|how) (?:you|we) (?:shouldn't|mustn't|don't)|things? to avoid|don'ts|no-no
    (?:never|not|avoid)(?: \w+){0,2} (?:do|doing|done|try|copy) (?:th\w+|it|me)
    (?:don't|shouldn't|mustn't)(?: \w+){0,2} (?:do|doing|done|try|copy) (?:th\w+|it|me)
    don't do what|(?:never|don't|do not) do (?:any of )?the following|shouldn't have|should not have
    on purpose|deliberately|intentionally|accidentally|by accident|tempt(?:ed|ing|ation)|myth
    misconception|worst thing|last thing (?:you (?:want|should)|(?:we|i) want to)
    messed up|screwed up|backwards?(?= ?[.!])
    oops|whoops|uh[- ]oh|(?:just|only|i'm) (?:kidding|joking)|my bad|a joke|a fail
    (?:that|this)(?:'s| is| was) not (?:right|correct|safe|okay|ok|good)
    (?:isn't|wasn't) (?:right|safe)
    (?:that|this)(?:'s| is| was) (?:exactly )?how (?:accidents|people|you get|fires)
    (?:that|this) (?:was|would be) (?:\w+ )?(?:dangerous|unsafe|bad|silly|stupid|careless)
    (?:dangerous|unsafe|lazy|risky|bad|sloppy) (?:version|way|method|one)
    ways? to (?:ruin|break|wreck)
    (?:demonstrate|show you) (?:the|a) (?:problem|danger)|what i just did|i did that|disaster
    back to front|staged|^(?:h+m+|uh|ugh|oh (?:no|dear)|ouch|ow)(?=[,.!])(?!, (?:now|then|next|so))
    banned|so (?:that )?you don't have to|sacrific\w+|turns out (?:it|that|this)|outdated
    (?:books?|manuals?|internet|videos|they) (?:\w+ )?(?:tells?|told|taught|teach) (?:you|us|me)
    (?:internet|forums?) (?:\w+ )?says?|(?:that|this)(?:'s| is) what (?:\w+ ){1,6}(?:hearing|taught)
    shown only|only to show|(?:don't|do not) be (?:like )?me
    in my first (?:year|week|job)|(?:the|my) first (?:time|attempt|try)(?=,| i\b)|preliminary trial
    careless(?:ly)?|badly|(?:i|we) (?:once|used to)|last (?:time|year|week)
"""
MISTAKE = any_of(_HABIT + _MISTAKE)
# Opens a list, each item of which is worded as an order.
LIST_OF_BANS = any_of(r"""
    (?:never|don'?ts?|not|avoid|mistakes)(?:,? (?:ever|to|do|any|of|these|the|following|things))*:
    ^(?:\w+ ){1,4}things (?:to avoid|(?:not|never) to do|(?:we|you) (?:don't|never|do not) do)
""")
SLIP = any_of(r"oops|whoops|uh[- ]oh")
POINTS_AHEAD = any_of(r"""
    here(?:'s| is| are| comes)|watch|show(?:ing)?|demonstrat\w+|let(?:'s| me| us)|going to|gonna
    (?:i|we)'ll|(?:i|we) will|about to|following|first|next|now|this|these|number \w+|spot|to avoid
    on purpose|deliberately|intentionally
""")
ANNOUNCES = any_of(r"""
    here(?:'s| is| are| comes)|watch|show(?:ing)?
    demonstrat\w+|going to|gonna|let's|let me|i'll|spot
""")
POINTS_BACK = any_of(r"""
    that|this|it|which|was|were|did|just|oops|whoops|uh[- ]oh|kidding|joking|my bad|have|spot
""")
RIGHT_WAY = any_of(r"""
    instead
    (?:right|correct|proper|safe|safer|better) (?:way|method|technique|order|version)|correctly
    back to (?:it|work|the \w+)(?=[.!])|(?:we're|we are|i'm) back
    properly|for real|should (?:do|have done)|do it right|always|^do(?='?s?:)
""")
# Talk that has none of these only describes, and so takes nothing back.
ATTITUDE = any_of(r"""
    i|we|me|my|he|she|they|people|students?|some|many|not|no|never|\w+n't|but|instead|actually|too
    see|look|watch|says?|said|told|was|were|would|used|old|(?:that|this|it|there)'(?:s|ll)|that is
    \w+[?!]|oh|well|now what|why|how|again
""")
# Tries something to show its result, which may be a bad one.
TRIAL = any_of(r"""
    what (?:\w+ )?(?:happens?|goes wrong) (?:if|when)
    thought experiment|for (?:the sake of argument|argument's sake)|hypothetical\w*
    what if|(?:suppose|imagine|say|pretend) (?:i|you|we)|(?:picture|imagine) yourself
    ^(?:\w+, )?(?:let's say|say|suppose|supposing) (?:that|some\w*|it|the|your|they|there)
    if (?:i|you|we) were to|if (?:i|you|we|this) (?:were|was|had|lived) .* would
""")
# How things were once done. The telling often goes on in the imperative.
HISTORY = any_of(r"""
    (?:idea|plan|method|trick|advice|approach|recipe|remedy|cure|rule|way) (?:was|went|used to be)
    back (?:then|in the (?:day|\w+ties|\d+s))
    in (?:the )?(?:1[6-9]\d\ds|old(?:en)? days|middle ages)
    in 1[6-9]\d\d(?![.,]\d| (?:[mµuck]?[lgm]|cc|(?:milli|micro|centi|cubic|lit[re]|gram)\w*)\b)
    (?:people|they|he|she|\w{4,}s) used to
    (?:hundreds? (?:of )?years|^years|centuries|long) ago|legend has|story goes
""")

PROHIBITION = any_of(r"""
    never|don'?t|do not|must(?:n't| not)|should(?:n't| not)(?! be(?:[,.!]|$))
    avoid\w*|not to|no circumstances
    on no account|at no (?:point|time)|refrain|resist the|forbidden|not allowed|cannot|can't
""")
CAUTION = any_of(r"""
    careful|caution\w*|warning|beware|watch out|take care|mind (?:your|the)|safe(?:ty|ly)?
    goggles|gloves|eye protection|fume (?:hood|cupboard)|ventilat\w+|adult|supervis\w+|away from
""")
HARM = any_of(r"""
    danger\w*|hazard\w*|unsafe|risk\w*|(?<!no )harm(?:s|ful)?
    (?<!never )hurt\w*+(?! less)|injur\w+|toxic|poison\w*|corrosive
    flammable|explo[ds]\w+|blows? up|irrita\w+|scald\w*|burns? (?:you\w*|skin|the skin)|burnt|burned
    (?:cause|get|give you)(?: \w+){0,2} (?:burns?|shock)
    electrocut\w+|electric shock|catch(?:es)? fire
    (?:will|can|could|would|may|might|'ll|it)(?: \w+)? (?:spit|splash|spl?atter|shatter|crack)s?
    cut (?:yourself|your)|(?:very|really|is|are|gets?|be|it's) (?:hot|sharp)
    fatal|deadly|kill\w*|blind\w*
    violent\w*|hospital|chok(?:e|ing)|your (?:face|eyes?|eyebrows|skin)
""")
BAD_OUTCOME = any_of(r"""
    ruin\w*|regret|sorry|spoil\w*|wreck\w*|destroy\w*|damag\w+|trouble|disaster|fail\w*|lose|break
    burn|fry|blow|snap|strip|useless|mess|accidents?|fire|contaminat\w+|curdle|overflow|boil over
    good ?bye|dead|toast|over|gone|start again|fireball|blaze|flare|stitches
""")
# "Do this and you'll regret it" is worded as an order, and means the opposite.
CONSEQUENCE = any_of(r"""
    (?:and|then) (?:you|it|they|things|that|there|the \w+|your \w+)(?:'\w+| \w+)
    (?:only )?if you (?:want|like|fancy|enjoy|wish)|unless you|but (?:it|that|you|then|this)
""")
# The same form with any outcome that is not plainly the intended one.
OUTCOME = any_of(r"""
    and (?:you|it|they|that)(?:'ll|'re|'ve| will)
    and (?:it|that) (?!stays|sits|goes (?:in|on))\w+[^s]s
    and (?:the|that|this|your) \w+(?: \w+)? (?:will|\w+s (?:out|off|up|over|apart|everywhere))
    and,? (?:pop|bang|boom|poof|crack|snap)(?=[.!])|and,? congratulations
""")
# An outcome that is only imagined, so the order is not meant, whatever the outcome is.
IMAGINED = any_of(r"""
    and (?:you|it|they|that|there|(?:the|your) \w+(?: \w+)?)(?:'d| would| could| might)
""")
INTENDED = any_of(r"""
    done|ready|finished|set|good|fine|perfect\w*|nice\w*|lovely|smooth|see|notice|hear|feel|find
    turns?|changes?|becomes?|starts?|begins?|forms?|dissolves?|thickens?|clicks?|lights?|should|is
""")

_DEGREE = r"(?:too|so|much|all|very|quite)"  # after "not", it narrows an order and corrects nothing
_CORRECTION = rf"""
    sorry(?! (?:if|about|for|to)\b)|(?<=\S )i mean
    ^i mean(?!, (?:it|that|you|this)\b)|i meant|nope|tell a lie
    ^not (?!{_DEGREE}\b)\w+(?: \w+){{0,2}}(?=[,.!])|(?:or|,) rather
    correction|(?:scratch|strike|cancel|forget|ignore) that|^(?:ah|oh),? no
    make (?:that|it)(?= \d| (?:one|two|three|four|five|six|ten|half)\b)|(?:no|oh),? wait|wait,? no
    (?:actually|oh|wait),? no|no,? (?:actually|no|not)|excuse me|pardon(?: me)?|apologi\w+|misspoke
    (?<!like )(?<!as )i (?:just )?said|did i say
    (?:that|it|which) should (?:have been|say|read)|that should be(?= \d)
    i should(?: have|'ve)? sa(?:y|id)|on second thoughts?|hang on(?=[,.!])|hold on(?=[,.!])
    (?<=[,;:–—-] )(?:no|nope|wait|actually|rather|oops|whoops)(?=[,.!]| \d)
    ^(?:(?:no|nope|wait)(?=[,!])|no (?:it|that|you|we|i) \w+n't(?=[,.!]))
    never ?mind|you know what(?=,)|(?<=, )(?:don't|do not)(?=[,.!]|$)|changed my mind|as you were
    (?:scrap|skip|undo|disregard) that|change of plan
    other way (?:a)?round|what am i saying
    mis(?:read|spoke\w*|said)|whoa|(?:oh|wait) (?:hang|hold) on
    (?:mixed|muddled|got) (?:that|those|them) up
    slip of the tongue|i lied|i take (?:that |it )?back|change that
    (?:swapped|mixed up|muddled) (?:my|the) (?:digits|numbers|figures|units|words)
    ^actually(?=,? (?:\d|use|add|make|it's|not|let's))|not \S+(?: \S+)?,(?= \d)
"""
# A correction is joined to the sentence before it, so its opening may follow a full stop.
CORRECTION = any_of(_CORRECTION.replace("^", "(?:^|(?<=[.!] ))"))

# Ends the right words, so the wrong ones are in an earlier sentence.
REPLACES = any_of(r"(?:pardon(?: me)?|sorry|rather|i meant?|i should say|excuse me)(?=\W*$)")
RECALLS = any_of(r"said|say|earlier|before|ago|misspoke|correction|at the (?:start|beginning)")

EXPLANATION = any_of(r"""
    because|due to|the reason|(?:that|this|which)(?:'s| is) why|as a result of|caused by
    (?:this|that|it) (?:happens|occurs|works) (?:when|as|since)|reacts? with
""")
REASON = any_of(r"because|so that|so (?:it|you|we|the|they)|which|since")
# From here on, an order says nothing that the hands need.
DISPENSABLE = any_of(r"because|(?<=, )which|since|like (?:this|so|that)")
# A sentence that narrows the one before it, and one that sets a condition for the next.
AFTERTHOUGHT = any_of(rf"""
    ^(?:(?:but|and|well),? )?(?:unless|except|only|as long as|provided|until)
    ^(?:(?:but|and|well),? )?not (?:if|unless|{_DEGREE})
    ^(?:but )(?:not|first)
""")
CHECKING = any_of(r"""
    ^(?:is|are|has|have|does|do|did|can(?:'t)?) (?!you (?:guess|know)).*\?$
    ^(?:too|no|not|still|want|need|got|\w+n't) .*\?$
""")
# The same question, where a speech model has ended it with a full stop.
UNMARKED_CHECK = any_of(r"""
    ^(?:still|too|(?:(?!going|trying)\w+ing|unable) to)(?: \w+(?<!'s)){1,3}\.$
""")
# A remark without which the order beside it would mislead.
PROVISO = any_of(r"""
    (?:must|should|(?:has|have|needs?|got) to) (?:\w+ )?(?:be|stay|remain)|only (?:if|when|once|for)
    ^(?:and |but )?no (?!problem|worries|\w+ (?:needed|required))\w+(?: \w+)?(?=[,.!])
    ^(?:for|with) (?:an? )?\w+(?: \w+){0,2},.*(?:half|double|twice|less|more|instead|\d\w*)
""")
ADDITION = any_of(r"(?:as well|too)(?=[.!]|$)|^(?:plus|also|and)")
LEADS_IN = any_of(r"(?:for|before) (?:this|the next)(?: \w+)?(?=[.!]|$)|^before (?:you|we)")
SEQUENCE = any_of(r"next|then|now|first(?:ly)?|finally|lastly|after(?:wards)?|once|step \w+")
FETCHING = any_of(r"^(?:use|take|get|grab|pick up) (?:an?|your|some)(?!.* (?:to|and|off|out) )")
WAITING = any_of(r"""
    wait|(?:leave|let|allow)(?: [\w']+){0,8} (?:(?:for \w+ )?\w+ (?:minutes?|hours?)|overnight)
    (?:leave|let|allow)(?: \w+){0,4} (?:stand|sit|rest|cool|dry|settle|soak|set|rise)
""")
CONTINUATION = any_of(r"^(?:keep|continue|make sure|be sure|check that|ensure)")
# Points at the picture instead of naming the thing.
VAGUE = any_of(r"""
    th(?:is|at|ese|ose)(?: ones?| things?| stuff| bit)?(?=[,.]|$| (?:in|on|to|into|over|here)\b)
    (?:in|on|over|right) (?:here|there)
""")
PERSON = any_of(r"""
    i|me|my|you|your|we|he|she|they|people|folks|students?
    pupils|beginners|kids|some(?:one|body)?|many|others
    every(?:one|body)|friends?|colleagues?|textbooks?|websites?|internet
""")
POINTING_OUT = any_of(r"""
    (?:(?:so|and|now|here|as),? )*(?:you|we|i)(?: can| will|'ll| should| now)* (?:see|notice)
    (?:(?:so|and|now|here|as),? )*(?:you|we|i)(?: can| will|'ll| should| now)* observe
    (?:(?:so|and|now|here|first),? )*(?:you|we|i)(?: will|'ll)? (?:need|have|get)(?! to)
""")

FINITE = any_of(r"""
    is|are|was|were|has|have|had|will|would|can|could|should|must|may|might|does|do|did|\w+n't
    \w+'(?:ll|re|ve|m)|(?:it|that|there|here|what)'s|gives?|makes?|means|shows|equals|needs
""")
# Moves, forms or changes by itself, so a sentence about it is no step.
PHENOMENON = any_of(r"""
    (?:(?:the|some|this|an?|more) )?(?:\w+ )?(?:heat|energy|gas|steam|smoke|vapou?r|air|bubbles?)
    (?:(?:the|some|this|an?|more) )?(?:\w+ )?(?:current|electricity|charge|electrons?|ions?|light)
    (?:(?:the|some|this|an?|more) )?(?:\w+ )?(?:atoms?|molecules?|particles?|sound|signal|force)
    (?:(?:the|some|this|an?|more) )?(?:\w+ )?(?:oxygen|hydrogen|dioxide|blood|colou?r|precipitate)
    (?:(?:the|some|this|an?|more) )?(?:\w+ )?(?:effort|thought|time|money|data|credit|body|heart)
""")
# Reports a result.
OBSERVING = any_of(r"""
    ^(?:(?:and|so|now|oh|there),? )*(?:look|see|notice|watch|observe)(?=[,!]| (?:how|th|at|it))
    (?:can|will|'ll|should) (?:now |also )?(?:see|notice|hear|observe|feel|get|find)
    (?:is|are|was|were) (?:seen|observed|produced|formed|given off)|appear\w*|disappear\w*
    (?:turn(?:s|ed|ing)|go(?:es|ne|ing)|went|becom(?:es|ing)|became) (?!to\b|in\b|on\b|the\b)\w+
    (?:it|\w+er|display|screen|scale|balance|\w*watch|gauge) (?:is |now )?(?:show\w*|reads|says)
    ris(?:es|ing)|rose|falls|glow(?:s|ing)|lights up|forms|melts|dissolves|separates|foams|fizzes
    floats|sinks|settles|hisses|burns with|changes (?:from|to|colou?r)
""")

# In an account of the picture, when nobody is doing anything.
TITLE_CARD = any_of(r"""
    logos?|titles?|credits|subscri\w+|(?:text|words?|video) (?:is|are|shows?|reads?|appears?)
    (?:black|blank|white) (?:screen|background)
""")

# In reference texts.
PRECAUTION = any_of(
    r"^(?:never|always|do not|don't|avoid|wear|keep)|must|should (?:not|never|only)"
)
HAZARD_CLASS = any_of(r"""
    (?:is|are)(?: [\w,-]+){0,6} (?:toxic|poisonous|corrosive|caustic|flammable|explosive)
""")
MECHANISM = any_of(r"""
    because|due to|caus\w+|reacts?|reaction|forms?|forming|produc\w+|releas\w+|absorb\w+|so that
    proportional|depends? on|results? (?:in|from)|converts?|changes? (?:in)?to|when|\S+ ?[→=] ?\S+
""")
LEANS_BACK = any_of(r"it|its|they|their|this|these|that|such|however|otherwise|instead|then|but")
