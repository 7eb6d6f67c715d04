"""Students read the starter base word for word, so its files are checked as they are written."""

import json
import re
from collections import Counter
from importlib.resources import files

import pytest

SUBJECTS = ["chemistry", "physics", "biology", "clinical", "electronics", "workshop", "kitchen"]

# Words that everyday narration uses in other senses, alone or once stemmed.
AMBIGUOUS = {
    *("base", "burn", "cell", "culture", "current", "cut", "drill", "gas", "heat", "iron"),
    *("lead", "led", "light", "mains", "match", "mouth", "oil", "press", "saw", "sharps", "water"),
}

ARROW = re.compile(" [→⇌] ")
# An equation stands between a colon and the end of its sentence.
EQUATION = re.compile(r": ([^:.]+ [→⇌] [^:.]+)\.")
FORMULA_TOKEN = re.compile(r"([A-Z][a-z]?|\(|\))([1-9]\d*)?")


def read(path):
    return files("stepnote").joinpath(path).read_text(encoding="utf-8").splitlines()


def entries_of(subject):
    return [json.loads(line) for line in read(f"knowledge/starter/{subject}.jsonl")]


ENTRIES = [entry for subject in SUBJECTS for entry in entries_of(subject)]
EQUATIONS = [equation for entry in ENTRIES for equation in EQUATION.findall(entry["text"])]
HAZARDS = [line for line in read("pipeline/english/hazards.txt") if line and line[0] != "#"]


def ids_where(is_faulty):
    return [entry["id"] for entry in ENTRIES if is_faulty(entry)]


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def sentences(entry):
    return re.split(r"(?<=\.) (?=[A-Z])", entry["text"])


def is_usable(keyword):
    phrases = keyword.split(" + ")
    return keyword not in AMBIGUOUS and all(
        phrase == phrase.lower() and re.fullmatch(r"[\w']+( [\w']+)*", phrase) for phrase in phrases
    )


def atoms_in_term(term):
    """Count the atoms of a term such as 2Ca(OH)2. Ions are refused: charge is not checked."""
    coefficient, formula = re.fullmatch(r"([1-9]\d*)?(.*)", term).groups()
    if not formula or FORMULA_TOKEN.sub("", formula):
        raise ValueError(f"not a formula: {term}")
    groups = [[]]
    for token, count in FORMULA_TOKEN.findall(formula):
        if token == "(":
            groups.append([])
        else:
            atoms = groups.pop() if token == ")" else [token]
            groups[-1] += atoms * int(count or 1)
    (atoms,) = groups
    return Counter(atoms * int(coefficient or 1))


def balances(equation):
    left, right = (
        sum(map(atoms_in_term, re.split(r" \+ |·", side)), Counter())
        for side in ARROW.split(equation)
    )
    return left == right


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_subject_has_principles_and_precautions(subject):
    kinds = Counter(entry["kind"] for entry in entries_of(subject))
    assert set(kinds) == {"principle", "safety"}
    assert min(kinds.values()) >= 10


def test_entries_have_every_field_filled():
    fields = {"id", "kind", "title", "text", "keywords"}
    assert ids_where(lambda entry: set(entry) != fields or not all(entry.values())) == []


@pytest.mark.parametrize("field", ["id", "text"])
def test_no_entry_is_repeated(field):
    assert repeated(entry[field] for entry in ENTRIES) == []


def test_texts_are_short_whole_sentences():
    assert ids_where(lambda entry: len(entry["text"].split()) > 50) == []
    assert ids_where(lambda entry: len(sentences(entry)) > 3) == []
    assert ids_where(lambda entry: not re.fullmatch(r"[A-Z].*\.", entry["text"])) == []


def test_no_sentence_opens_by_pointing_at_another():
    pointer = re.compile(r"(It|Its|This|That|These|Those|They|Their)\b")
    assert ids_where(lambda entry: any(map(pointer.match, sentences(entry)))) == []


def test_entries_have_a_few_distinct_usable_keywords():
    assert ids_where(lambda entry: not 2 <= len(entry["keywords"]) <= 8) == []
    assert ids_where(lambda entry: repeated(entry["keywords"])) == []
    assert ids_where(lambda entry: not all(map(is_usable, entry["keywords"]))) == []


def test_hazards_are_distinct_usable_keywords():
    assert HAZARDS
    assert repeated(HAZARDS) == []
    assert [keyword for keyword in HAZARDS if not is_usable(keyword)] == []


def test_every_arrow_is_in_an_equation_that_gets_checked():
    arrows = sum(len(re.findall("→|⇌|->", entry["text"])) for entry in ENTRIES)
    assert arrows == len(EQUATIONS) > 0


def test_every_equation_balances():
    assert [equation for equation in EQUATIONS if not balances(equation)] == []


@pytest.mark.parametrize(
    "equation",
    [
        "Mg + O2 → MgO",
        "2Co + O2 → 2CO2",
        "CO2 + CaOH2 → CaCO3 + H2O",
        "CuSO4·5H2O ⇌ CuSO4 + H2O",
    ],
)
def test_the_balance_check_catches_mistakes(equation):
    assert not balances(equation)


def test_the_balance_check_refuses_ions():
    with pytest.raises(ValueError, match="not a formula"):
        balances("H+ + OH- → H2O")
