"""`stepnote export`."""

import sys
from argparse import Namespace
from io import BytesIO
from pathlib import Path

from stepnote.cli.files import link_to, refuse_to_overwrite, write_file
from stepnote.errors import InputError
from stepnote.exports import Media, get_format
from stepnote.exports.reading import read_document


def main(arguments: Namespace) -> int:
    kind = get_format(arguments.format)
    document = read_document(arguments.document)
    output, link, video = arguments.output, arguments.video, None
    if link and not link.lower().startswith(("http://", "https://")):
        video = Path(link)
        if not video.is_file():
            raise InputError(f"The video {video} does not exist; give its path or an http(s) URL.")
        link = link_to(video, output.parent if output else Path())
    buffer = BytesIO()
    kind.write(document, Media(link), buffer)
    content = buffer.getvalue().decode()
    if output:
        refuse_to_overwrite(output, arguments.document, video)
        write_file(output, content)
    else:
        sys.stdout.write(content)
    return 0
