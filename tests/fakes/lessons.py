"""Small lessons that the pipeline's tests share."""

from stepnote.knowledge.passage import Passage
from tests.fakes.ports import (
    make_settings,
    narrated_job,
)

LINES = ["Rinse the jug.", "Stir the sugar into the jug.", "Wipe the table."]
SUGAR = Passage(
    id="sugar",
    title="Dissolving",
    text="Sugar dissolves because water attracts its molecules.",
    url="https://example.org/sugar",
    credit="A school",
    kind="principle",
    keywords=["sugar"],
)
WATCHING = make_settings(tuning={"trust_picture": True})
WRITTEN = make_settings(tuning={"trust_picture": True, "quote_notes": False})
ACID = [
    Passage(
        id="why",
        title="Dilution",
        text="Sulfuric acid, H2SO4, ionises in water and can warm it to 80 °C: "
        "H2SO4 + H2O → H3O+ + HSO4-.",
        kind="principle",
        keywords=["acid"],
    ),
    Passage(
        id="care",
        title="Diluting acid",
        text="Always add acid to water, and wear goggles. Use at most 10 mL.",
        kind="safety",
        keywords=["acid"],
    ),
]
LECTURE = [
    "Sugar is a carbohydrate that many plants store.",
    "Its history goes back thousands of years.",
    "The trade in sugar shaped several empires.",
    "Sulfuric acid was also an important product of that age.",
    "Prices fell because the supply grew so quickly.",
    "Economists still disagree about the consequences.",
]


def syrup(chat=None, **options):
    return narrated_job(LINES, chat, passages=[SUGAR], **{"settings": WATCHING} | options)
