"""Writes simple TeX and mhchem as one line of text. What it does not know becomes LOST.

General converters guess instead: they turn \\frac{a+b}{c} into a+b/c.
"""

import re
import unicodedata
from collections import deque

from stepnote.knowledge.readers.notation import LOST, fraction, grouped, subscript, superscript

_MAX_CHARACTERS = 400
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_SIGNS = (
    "times × cdot · div ÷ pm ± mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ sim ~ equiv ≡ "
    "propto ∝ to → rightarrow → longrightarrow → leftarrow ← leftrightarrow ↔ Rightarrow ⇒ "
    "rightleftharpoons ⇌ uparrow ↑ downarrow ↓ infty ∞ partial ∂ nabla ∇ circ ∘ degree ° hbar ħ "
    "ell ℓ ldots … dots … cdots … prime ′ in ∈ ll ≪ gg ≫ varepsilon ε varphi φ % % { { } }"
)
_FUNCTIONS = "sin cos tan log ln exp min max"
_SPACES = (",", ";", ":", " ", "quad", "qquad")
_SILENT = ("!", "left", "right", "displaystyle", "textstyle", "scriptstyle", "rm", "big", "Big")
_FONTS = re.compile(r"text(?:rm|it|bf)?|math(?:rm|it|bf|sf)|mbox|operatorname|boldsymbol")


def _letter(name: str, case: str) -> str:
    return unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")


_COMMANDS = (
    {name: _letter(name, "SMALL") for name in _GREEK.split()}
    | {name.title(): _letter(name, "CAPITAL") for name in _GREEK.split()}
    | dict(zip(_SIGNS.split()[::2], _SIGNS.split()[1::2], strict=True))
    | {name: f" {name} " for name in _FUNCTIONS.split()}
    | dict.fromkeys(_SPACES, " ")
    | dict.fromkeys(_SILENT, "")
)
_ARROWS = {"->": "→", "<-": "←", "<->": "↔", "<=>": "⇌", "<=>>": "⇌", "<<=>": "⇌", "<-->": "⇄"}
_CHEMICAL_SIGNS = _ARROWS | {"v": "↓", "^": "↑", "+": "+", "=": "="}
_SCRIPT = re.compile(r"([_^])(?:\{([^{}]*)\}|((?<=\^)\d*[+-]|\d+|[a-z]))")


def from_tex(tex: str) -> str:
    if len(tex) > _MAX_CHARACTERS:
        return LOST
    tex = re.sub(r"\\ce\s*\{((?:[^{}]|\{[^{}]*\})*)\}", lambda ce: from_mhchem(ce[1]), tex)
    tokens = deque(_TOKEN.findall(tex))
    try:
        text = _sequence(tokens)
    except (IndexError, RecursionError):
        return LOST
    text = re.sub(r"\s*([=≈≤≥→⇌])\s*", r" \1 ", text)
    return LOST if tokens or LOST in text else " ".join(text.split())


def _sequence(tokens: deque[str]) -> str:
    text = ""
    while tokens and tokens[0] != "}":
        text += _atom(tokens)
    return text


def _argument(tokens: deque[str]) -> str:
    while tokens[0].isspace():
        tokens.popleft()
    return _atom(tokens)


def _atom(tokens: deque[str]) -> str:
    token = tokens.popleft()
    if token == "{":
        text = _sequence(tokens)
        tokens.popleft()
        return text
    if token in ("^", "_"):
        return (superscript if token == "^" else subscript)(_argument(tokens).strip())
    if not token.startswith("\\"):
        return {"~": " ", "&": LOST, "}": LOST}.get(token, token)
    name = token[1:]
    if name in ("frac", "tfrac", "dfrac"):
        return fraction(_argument(tokens), _argument(tokens))
    if name == "sqrt":
        root = _argument(tokens)
        return LOST if root == "[" else f"√{grouped(root)} "
    return _argument(tokens) if _FONTS.fullmatch(name) else _COMMANDS.get(name, LOST)


def from_mhchem(formula: str) -> str:
    """Write "2H2 + O2 -> 2H2O" as "2H₂ + O₂ → 2H₂O"."""
    words = re.sub(r"(<-->|<?<=>>?|<?->|<-)(?!\[)", r" \1 ", formula).split()
    text = " ".join(_CHEMICAL_SIGNS.get(word) or species(word) for word in words)
    return LOST if re.search(r"[\\{}$<>]", text) else text


def species(formula: str) -> str:
    """Lower the counts and raise the charge of a formula such as "CuSO4*5H2O" or "SO4^2-"."""
    formula = re.sub(r"(?<=[A-Za-z)\]])\d+(?:\.\d+(?![\dA-Z]))?", _count, formula)
    formula = _SCRIPT.sub(
        lambda it: (superscript if it[1] == "^" else subscript)(it[2] or it[3] or ""), formula
    )
    formula = re.sub(r"(?<=[\w)\]])[+-](?=$|\([a-z]+\))", lambda it: superscript(it[0]), formula)
    return formula.replace("*", "·")


def _count(number: re.Match[str]) -> str:
    return subscript(number[0])
