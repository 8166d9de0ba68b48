"""A picture as providers take it. A phone's photo is too large for them, and often lies on its side."""

from io import BytesIO
from typing import IO

from kirto.documents import failures

FORMATS = {"image/png": "PNG", "image/jpeg": "JPEG", "image/gif": "GIF", "image/webp": "WEBP"}
# Anthropic takes no longer side in a request with many pictures, and no more than 5 MB of base64.
LONGEST_SIDE = 2000
MAX_BYTES = 3_700_000


def fitted(content: IO[bytes], type: str) -> bytes:
    """The file itself if it is of that type and will do, and otherwise an upright, smaller JPEG."""
    from PIL import ExifTags, Image, ImageOps

    data = content.read()
    try:
        picture = Image.open(BytesIO(data), formats=list(FORMATS.values()))
    except Image.DecompressionBombError as error:
        raise failures.too_large("It has more pixels than a camera's picture.") from error
    small = max(picture.size) <= LONGEST_SIDE and len(data) <= MAX_BYTES
    upright = picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.load()
    if small and upright and picture.format == FORMATS[type] and not getattr(picture, "is_animated", False):
        return data
    drawn = ImageOps.exif_transpose(picture).convert("RGBA")
    paper = Image.new("RGB", drawn.size, "white")
    paper.paste(drawn, mask=drawn)
    paper.save(copy := BytesIO(), "JPEG", quality=88)
    return copy.getvalue()
