"""An XML parser that refuses a document type, and with it every entity and outside file."""

from pathlib import Path
from xml.parsers import expat

from stepnote.errors import InputError


def new_parser(path: Path) -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise InputError(
            f"{path} declares an XML document type, which could hide other content; "
            "export it again from the program that made it."
        )

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.buffer_size = 1 << 16
    parser.StartDoctypeDeclHandler = refuse
    return parser
