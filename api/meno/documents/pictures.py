"""Screenshots and photos, made fit to send to a model."""

from io import BytesIO
from typing import IO

import PIL.Image
from PIL import ImageOps, ImageStat
from PIL.ExifTags import Base

from meno.documents.records import Image, Limits, UnreadableError

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
# Tried in turn, before the picture is made smaller.
_JPEG_QUALITIES = (88, 75, 60)
_SHRINK = 0.8
# Out of 255.
_LIGHT = 160
# A screenshot of a whole long page would be scaled to less than this across, and be illegible.
_NARROWEST = 300


def read(_name: str, file: IO[bytes], limits: Limits) -> Image:
    try:
        source = PIL.Image.open(file, formats=_FORMATS)
        photo = source.format in ("JPEG", "MPO")
        picture = _scaled(source, limits.image_side)
    except (MemoryError, PIL.Image.DecompressionBombError):
        raise UnreadableError(
            "too_large", "This picture has too many pixels. Crop it to the part that matters."
        ) from None
    if not photo and len(png := _saved(picture, "PNG")) <= limits.image_bytes:
        return Image("image/png", png, *picture.size)
    while True:
        for quality in _JPEG_QUALITIES:
            # Without subsampling, coloured code keeps its edges.
            jpeg = _saved(picture, "JPEG", quality=quality, subsampling=0)
            if len(jpeg) <= limits.image_bytes:
                return Image("image/jpeg", jpeg, *picture.size)
        if max(picture.size) < _NARROWEST:
            raise UnreadableError("too_large", "This picture cannot be made small enough.")
        picture.thumbnail((max(picture.size) * _SHRINK,) * 2, PIL.Image.Resampling.LANCZOS)


def _scaled(picture: PIL.Image.Image, side: int) -> PIL.Image.Image:
    """Upright, opaque, no longer than `side`, and without metadata."""
    width, height = picture.size
    scale = min(1, side / max(width, height))
    if scale < 0.5 and min(width, height) * scale < _NARROWEST:
        raise UnreadableError(
            "too_large",
            "This picture is so long that its text would be too small to read. Crop it, or paste the text.",
        )
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # A JPEG can be decoded at a half, a quarter or an eighth of its size, in that much less memory.
    picture.draft("RGB", size)
    if picture.mode.startswith("I"):
        # Converting 16-bit grey would clip it to white.
        picture = picture.point(lambda value: value / 257).convert("L")
    if picture.mode not in ("RGB", "RGBA") or "transparency" in picture.info:
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    if picture.mode == "RGBA":
        _fill_transparency(picture)
    # A colour at a time needs no second copy at full size.
    colours = [picture.getchannel(colour).resize(size, PIL.Image.Resampling.LANCZOS) for colour in "RGB"]
    scaled = PIL.Image.merge("RGB", colours)
    # All the metadata that Pillow would save is in `info`.
    scaled.info = {}
    scaled.getexif()[Base.Orientation] = picture.getexif().get(Base.Orientation, 1)
    return ImageOps.exif_transpose(scaled)


def _fill_transparency(picture: PIL.Image.Image) -> None:
    """With white, or with black if what is drawn is light: a dark theme's text would vanish on white."""
    drawn = ImageStat.Stat(picture.convert("L"), picture.getchannel("A"))
    light = drawn.count[0] and drawn.mean[0] > _LIGHT
    # A mask blends the ground in only as far as each pixel is transparent.
    ground = (0, 0, 0, 0) if light else (255, 255, 255, 0)
    picture.paste(ground, mask=ImageOps.invert(picture.getchannel("A")))


def _saved(picture: PIL.Image.Image, file_format: str, **options: int) -> bytes:
    file = BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()
