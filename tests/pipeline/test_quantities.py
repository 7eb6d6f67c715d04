"""Spoken numbers and units, as a textbook writes them."""

import random

import pytest

from stepnote.pipeline.text.quantities import textbook


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("twenty-five centimetres cubed", "25 cm³"),
        ("twenty five cubic centimeters", "25 cm³"),
        ("25 cm3", "25 cm³"),
        ("nought point one molar", "0.1 M"),
        ("add point five grams", "add 0.5 g"),
        ("zero point oh five litres", "0.05 L"),
        ("a hundred and fifty millilitres", "150 mL"),
        ("two moles per decimetre cubed", "2 mol/dm³"),
        ("five moles per litre", "5 mol/L"),
        ("a ten kilo-ohm resistor", "a 10 kΩ resistor"),
        ("two megaohms", "2 MΩ"),
        ("twenty milliamps", "20 mA"),
        ("thirty-seven degrees Celsius", "37 °C"),
        ("350 degrees F", "350 °F"),
        ("ninety degrees", "90 degrees"),
        ("seventy percent", "70%"),
        ("two to three minutes", "2 to 3 minutes"),
    ],
)
def test_a_measure_is_written_in_figures_and_symbols(said, written):
    assert textbook(said) == written == textbook(written)


@pytest.mark.parametrize(
    "said",
    [
        "this one goes in one of the two holes",
        "bake at three fifty",
        "two and a half litres",
        "someone often weighs it",
        "the twenty-fifth drop",
        "the twenty first tube",
        "1½ mL of the 10² dilution",
        "5 newton metres",
        "5 grams per gram",
        "0.50 g, 1,000 mL and 1 mΩ",
    ],
)
def test_what_is_no_measure_or_may_be_read_two_ways_is_left_as_it_was_said(said):
    assert textbook(said) == said


@pytest.mark.parametrize("said", ["at this point five grams go in", "at the end point two drops"])
def test_a_point_in_time_is_no_decimal_point(said):
    assert "." not in textbook(said)


SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
UNITS = {
    "grams": "g",
    "milligrams": "mg",
    "kilograms": "kg",
    "millilitres": "mL",
    "liters": "L",
    "centimetres cubed": "cm³",
    "millimetres": "mm",
    "molar": "M",
    "millimolar": "mM",
    "volts": "V",
    "minutes": "minutes",
}


def in_words(number, chance):
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            many, rest = divmod(number, size)
            link = chance.choice([" and ", " "]) if rest < 100 else " "
            return f"{in_words(many, chance)} {name}" + (
                link + in_words(rest, chance) if rest else ""
            )
    if number < 20:
        return SMALL.split()[number]
    tens, units = divmod(number, 10)
    return TENS.split()[tens - 2] + (chance.choice("- ") + SMALL.split()[units] if units else "")


def test_no_value_or_unit_changes():
    chance = random.Random(0)
    for _ in range(500):
        whole = chance.randrange(10 ** chance.randint(1, 5))
        decimals = "".join(chance.choices("0123456789", k=chance.choice([0, 0, 1, 2, 3])))
        said = in_words(whole, chance)
        if decimals:
            said += " point " + " ".join(SMALL.split()[int(digit)] for digit in decimals)
        unit, symbol = chance.choice(list(UNITS.items()))
        expected = f"Use {f'{whole}.{decimals}'.rstrip('.')} {symbol} of it."
        assert textbook(f"Use {said} {unit} of it.") == expected, said
