"""Finding the picture that a card names, and making the copy that participants get."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from teachenv.support.errors import InputError

MAX_PICTURE_BYTES = 30 * 2**20
MAX_PIXELS = 50_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_LARGEST_COPY = (800, 800)


def picture_file(deck: Path, name: str) -> Path:
    """Return the file that a deck names as a picture. It must be in or below the deck's folder."""
    folder = deck.parent.resolve()
    file = (folder / name.replace("\\", "/").replace("\0", "")).resolve()
    if not file.is_relative_to(folder):
        raise InputError(f"The picture {name!r} is outside the deck's folder. Move it in.")
    if not file.is_file():
        raise InputError(
            f"There is no picture {name!r} in {folder}. Give its path from there, with its "
            "ending and its capital letters."
        )
    if file.stat().st_size > MAX_PICTURE_BYTES:
        raise InputError(f"{file} is over a picture's limit of {MAX_PICTURE_BYTES >> 20} MB.")
    return file


def web_copy(file: Path) -> bytes:
    """Return a picture as a small WebP file, without the captions that may give an answer away."""
    try:
        with Image.open(file, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS // 10**6} megapixels")
            picture.draft(None, _LARGEST_COPY)
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"Cannot use the picture {file} ({error}). Save it as a JPEG, PNG or WebP file."
        ) from None
    upright.thumbnail(_LARGEST_COPY)
    upright.info.clear()
    content = io.BytesIO()
    upright.save(content, "WEBP", quality=85)
    return content.getvalue()
