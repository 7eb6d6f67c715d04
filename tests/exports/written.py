"""Runs a format, as the CLI and the API do."""

from io import BytesIO

from stepnote.exports import Media, get_format


def written(name, document, link=None, **media):
    out = BytesIO()
    get_format(name).write(document, Media(link, **media), out)
    return out.getvalue()


def renderer(name):
    return lambda *arguments, **media: written(name, *arguments, **media).decode()
