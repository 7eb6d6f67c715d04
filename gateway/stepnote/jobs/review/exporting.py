"""Writes a job's document in any format, with its stored video and stills."""

import io
from pathlib import Path

from PIL import Image

from stepnote.document import Document
from stepnote.errors import InputError
from stepnote.exports import Format, Media
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.errors import Refusal
from stepnote.jobs.review.previews import Previews


def export(
    deployment: Deployment,
    document: Document,
    previews: Previews | None,
    kind: Format,
    *,
    link: str | None,
    h5p_version: str,
    target: Path,
) -> None:
    """The video is put beside `target`, if the format embeds it."""

    def picture(seconds: float) -> Image.Image:
        if not (still := previews and previews.still(deployment, seconds)):
            raise InputError("There is no picture.")
        return Image.open(io.BytesIO(still))

    video = target.with_name("video")
    if has_file := bool(kind.embeds_video and previews and not link):
        assert previews
        deployment.blobs.copy_to(previews.key, video)
    media = Media(link, video if has_file else None, picture if previews else None, h5p_version)
    try:
        with target.open("wb") as out:
            kind.write(document, media, out)
    except InputError as error:
        raise Refusal("cannot_export", str(error).replace(str(video), "The video")) from None
