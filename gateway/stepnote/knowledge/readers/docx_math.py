"""Writes a Word equation as one line of text, or as LOST."""

from xml.etree.ElementTree import Element

from stepnote.knowledge.readers.notation import LOST, fraction, grouped, subscript, superscript

_CONTAINERS = {"oMath", "e", "num", "den", "sub", "sup", "deg", "fName", "box", "borderBox", "ins"}
_UNSHOWN = {"del", "moveFrom", "bookmarkStart", "bookmarkEnd", "proofErr"}


def equation(element: Element) -> str:
    def part(name: str) -> str:
        found = element.find(name)
        return "" if found is None else equation(found)

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", default)

    match element.tag:
        case "r":
            is_struck = element.find("rPr/strike[@val='0']") is None and element.findall("*/strike")
            if is_struck or element.find("del") is not None:
                return ""
            return "".join(text.text or "" for text in element.iter("t"))
        case "f" if setting("type", "bar") != "noBar":
            return fraction(part("num"), part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return part("e") + subscript(part("sub")) + superscript(part("sup"))
        case "sPre":
            return superscript(part("sup")) + subscript(part("sub")) + part("e")
        case "rad" if part("deg").strip() in ("", "2"):
            return f"√{grouped(part('e'))} "
        case "d":
            inner = setting("sepChr", "|").join(map(equation, element.findall("e")))
            return setting("begChr", "(") + inner + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "oMathPara":
            return "; ".join(map(equation, element.findall("oMath")))
        case tag if tag in _CONTAINERS:
            return "".join(map(equation, element))
    is_unshown = element.tag in _UNSHOWN or element.tag.endswith("Pr")
    return "" if is_unshown or element.tag.startswith("comment") else LOST
