import bz2
import gzip
import io
import json
import re
from xml.sax.saxutils import escape

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.sources import read_sources

OPENING = "Slaked lime is a base."
ARTICLE = Passage(
    id="enwiki:7",
    title="Slaked lime",
    text=OPENING,
    url="https://en.wikipedia.org/wiki/Slaked_lime",
    credit="Wikipedia, CC BY-SA 4.0",
)
MARKUP = re.compile(r"\{\{|\}\}|\[\[|\]\]|<ref|'''|&\w+;|\ufffc")


def page(text, title="Slaked lime", namespace=0, extra=""):
    return (
        f"<page><title>{title}</title><ns>{namespace}</ns><id>7</id>{extra}"
        f"<revision><id>99</id><text>{escape(text)}</text></revision></page>"
    )


def dump(*pages):
    site = "<dbname>enwiki</dbname><base>https://en.wikipedia.org/wiki/Main_Page</base>"
    return f"<mediawiki><siteinfo>{site}</siteinfo>{''.join(pages)}</mediawiki>".encode()


def parquet(*texts, url=ARTICLE.url):
    rows = [{"id": "7", "url": url, "title": ARTICLE.title, "text": text} for text in texts]
    file = io.BytesIO()
    write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "packed"),
    [
        ("enwiki.xml", bytes),
        ("enwiki.xml.gz", gzip.compress),
        ("enwiki.xml.bz2", bytes),
        ("enwiki.xml-p1p9.bz2", lambda xml: bz2.compress(xml[:99]) + bz2.compress(xml[99:])),
    ],
)
def test_a_dump_gives_the_leads_of_articles(read, name, packed):
    article = (
        "{{About|the base|the fruit|Lime}}\n{{Chembox\n| Name = {{nowrap|Lime}}\n}}\n"
        "[[File:Lime.jpg|thumb|A [[powder]].]]\n'''Slaked lime''' ({{IPAc-en|l|aI|m}}) is a "
        "[[Base (chemistry)|base]].<ref>{{cite web|title=A}}</ref><!-- why? -->\n\n"
        "== Uses ==\nIt is used in mortar."
    )
    others = [
        page("#REDIRECT [[Lime]]", extra='<redirect title="Lime"/>'),
        page("Lime is the name of several things.\n{{Disambiguation}}"),
        page("'''Lime''' may refer to:\n* A fruit."),
        page("These are bases.", title="List of bases"),
        page("Please add sources.", namespace=1),
    ]
    assert read(name, packed(dump(*others, page(article)))) == [ARTICLE]


@pytest.mark.parametrize(
    ("markup", "written"),
    [
        ("Ca(OH)<sub>2</sub>", "Ca(OH)₂"),
        ("{{chem2|Ca(OH)2}}", "Ca(OH)₂"),
        ("{{chem2|CuSO4*5H2O}}", "CuSO₄·5H₂O"),
        ("{{chem2|SO4(2-)}}", "SO₄²⁻"),
        ("{{chem|SO|4|2-}}", "SO₄²⁻"),
        ("{{CO2}}", "CO₂"),
        ("<chem>2CO + O2 -> 2CO2</chem>", "2CO + O₂ → 2CO₂"),
        (r"<math>E_k = \frac{1}{2}mv^2</math>", "E_k = (1/2)mv²"),
        ("{{convert|-78.5|C|F}}", "−78.5 °C"),
        ("{{convert|5|to|10|cm3}}", "5 to 10 cm³"),
        ("{{val|6.022|e=23|u=mol-1}}", "6.022×10²³ mol⁻¹"),
        ("1{{frac|1|2}}&nbsp;g", "1 1/2 g"),
    ],
)
def test_formulas_and_quantities_are_whole(sentences, markup, written):
    assert sentences("a.xml", dump(page(f"We find {markup} here."))) == [f"We find {written} here."]


@pytest.mark.parametrize("markup", ["{{unheard of|not}}", r"<math>\int x</math>", "{{cvt|5|zz}}"])
def test_a_sentence_that_cannot_be_written_is_dropped(sentences, markup):
    lead = f"{OPENING} Quicklime is {markup} safe. It reacts with water."
    assert sentences("a.xml", dump(page(lead))) == [OPENING]


PIECES = ["{{", "}}", "[[", "]]", "|", "'''", "<ref>", "</ref>", "chem2", "convert", "2"]
PIECES += ["\n", "\n* ", "\n:", "(", ")", " ", "Word", ". ", "<sub>", "</sub>", "=", "val"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_no_markup_reaches_a_passage(read, pieces):
    found = read("a.xml", dump(page(OPENING), page(f"Lime {''.join(pieces)} sets.")))
    assert found[0] == ARTICLE
    assert not any(MARKUP.search(passage.text) for passage in found)


def test_a_real_dump_has_its_articles_and_no_markup(shared_data):
    file = shared_data / "wikipedia" / "enwiki-sample-pages-articles.xml.bz2"
    passages = list(read_sources([file], None))
    titles = {passage.title for passage in passages}
    assert len(titles) >= 90
    assert not titles & {"AccessibleComputing", "Alien", "Ada"}
    assert not any(MARKUP.search(passage.text) for passage in passages)
    assert any("CH₄" in passage.text for passage in passages if passage.title == "Alkane")


def test_parquet_gives_the_leads_of_articles(read):
    file = parquet(
        "Lime may refer to:\n\nA fruit.",
        "Lime is a surname.\n\nSee also\n\nPlace name disambiguation pages",
        f"{OPENING}\n\nUses\nIt is used in mortar.",
    )
    assert read("train-00000.parquet", file) == [ARTICLE]


@pytest.mark.parametrize(
    ("stripped", "kept"),
    [
        ("Its formula is Ca(OH)2.", ["Its formula is Ca(OH)2."]),
        ("Limewater (; ) is clear.", ["Limewater is clear."]),
        ("Lime melts at .", []),
        ("A lump is  wide.", []),
        ("A mole has 6.02×1023 particles.", []),
        ('The area is "A" = "s".', []),
    ],
)
def test_a_sentence_that_lost_its_formula_is_dropped(sentences, stripped, kept):
    assert sentences("a.parquet", parquet(f"{OPENING} {stripped}")) == [OPENING, *kept]


def test_a_formula_whose_subscripts_were_deleted_is_not_kept(sentences):
    text = "Slaked lime is a compound with the formula Ca(OH). Lime takes up CO. Most CFCs lack it."
    entry = json.dumps({"id": "enwiki:7", "title": "Slaked lime", "text": text})
    assert sentences("a.jsonl", entry) == ["Slaked lime is a compound.", "Most CFCs lack it."]


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("a.xml", dump(page(OPENING))[:-20], "cut short"),
        ("a.xml.bz2", bz2.compress(dump(page(OPENING)))[:-20], "cut short"),
        ("a.xml", b"<!DOCTYPE a>" + dump(), "document type"),
        ("a.xml", b"<rss/>", "not a format"),
        ("a.parquet", parquet(OPENING)[:-20], "cut short"),
        ("a.parquet", parquet(OPENING, url="https://example.org"), "not from the wikimedia"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(read, name, file, cause):
    with pytest.raises(InputError, match=cause):
        read(name, file)
