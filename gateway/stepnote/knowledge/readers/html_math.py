"""Writes MathML as one line of text, or as LOST."""

from selectolax.lexbor import LexborNode

from stepnote.knowledge.readers.notation import LOST, fraction, grouped, subscript, superscript

_INVISIBLE_OPERATORS = str.maketrans("", "", "\u2061\u2062\u2063\u2064")


def formula(node: LexborNode) -> str:
    if node.tag in ("mi", "mn", "mo", "mtext"):
        text = node.text().translate(_INVISIBLE_OPERATORS)
        return f" {text} " if text in ("=", "+", "→", "⇌") else text
    parts = [formula(child) for child in node.iter() if child.is_element_node]
    match node.tag, parts:
        case ("math" | "mrow" | "mstyle" | "mpadded" | "semantics", _):
            return "".join(parts)
        case ("annotation" | "annotation-xml" | "mphantom", _):
            return ""
        case ("mspace", _):
            return " "
        case ("msub", [base, below]):
            return base + subscript(below)
        case ("msup", [base, above]):
            return base + superscript(above.replace(" ", ""))
        case ("msubsup", [base, below, above]):
            return base + subscript(below) + superscript(above.replace(" ", ""))
        case ("mfrac", [above, below]) if "linethickness" not in node.attributes:
            return fraction(above, below)
        case ("msqrt", _):
            return f"√{grouped(''.join(parts))} "
    return LOST
