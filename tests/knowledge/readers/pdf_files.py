"""Writes small PDFs. Text is in Courier, whose letters are 0.6 of its size wide."""

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q "
LEADING = 12


def text(words, x=50, y=700, size=10, bold=False, state=""):
    letters = words.encode("cp1252").hex()
    return f"q {state} BT /{'B' if bold else 'R'} {size} Tf {x} {y} Td <{letters}> Tj ET Q "


def lines(rows, x=50, y=700, **look):
    return "".join(text(row, x, y - LEADING * at, **look) for at, row in enumerate(rows) if row)


def rule(x, y, to_x, to_y):
    return f"{x} {y} m {to_x} {to_y} l S "


def pdf(*pages, page_entries="", trailer=""):
    font = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding/WinAnsiEncoding>>".format
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</R{font('Courier')}/B{font('Courier-Bold')}>>>>{page_entries}>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(file)}\n"
    return f"{file}{table}{end}%%EOF\n".encode()
