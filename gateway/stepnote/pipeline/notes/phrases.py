"""How reference texts, which are not speech, word a precaution or a principle."""

import re


def any_of(alternatives: str) -> re.Pattern[str]:
    """Match any of the patterns, given one or more a line, as whole words."""
    pattern = "|".join(line.strip() for line in alternatives.strip().splitlines())
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


# In a heading.
MISTAKE = any_of(r"""
    mistakes?|wrong\w*|incorrect\w*|blunders?|pitfalls?|myths?|misconceptions?
    don'ts|not to|to avoid
    (?:common|classic|typical|frequent) errors?|(?:bad|poor|unsafe) (?:\w+s?)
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
