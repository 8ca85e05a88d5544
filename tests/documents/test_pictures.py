import random
from io import BytesIO

import PIL.Image
import pytest
from PIL.ExifTags import Base

from tests.documents.files import png, read, refusal, saved


def opened(image):
    picture = PIL.Image.open(BytesIO(image.content))
    assert (picture.size, picture.get_format_mimetype()) == ((image.width, image.height), image.media_type)
    return picture


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "WEBP"])
def test_a_photo_is_turned_upright_and_loses_its_metadata(file_format):
    photo = PIL.Image.new("RGB", (80, 40), "white")
    photo.paste("black", (0, 0, 40, 40))
    exif = PIL.Image.Exif()
    exif.update({Base.Orientation: 6, Base.Artist: "private"})
    content = saved(photo, file_format, exif=exif, comment="private", xmp=b"private", icc_profile=b"private")
    image = read(content + b"private", image_side=40)
    picture = opened(image).convert("L")
    assert picture.size == (20, 40)
    assert picture.getpixel((10, 5)) < 20 and picture.getpixel((10, 35)) > 235
    assert b"private" not in image.content and set(picture.info) <= {
        "jfif",
        "jfif_version",
        "jfif_unit",
        "jfif_density",
    }


@pytest.mark.parametrize("file_format", ["PNG", "GIF", "BMP"])
def test_a_screenshot_that_fits_keeps_every_pixel(file_format):
    screenshot = PIL.Image.frombytes("L", (120, 100), random.Random(1).randbytes(12000))
    assert opened(read(saved(screenshot, file_format))).convert("L").tobytes() == screenshot.tobytes()


@pytest.mark.parametrize(("ink", "ground"), [("black", (255, 255, 255)), ("white", (0, 0, 0))])
def test_text_on_a_transparent_ground_stays_visible(ink, ground):
    picture = PIL.Image.new("RGBA", (20, 20))
    picture.paste(ink, (5, 5, 10, 10))
    flat = opened(read(saved(picture, "PNG")))
    assert flat.getpixel((0, 0)) == ground and flat.getpixel((7, 7)) == tuple(255 - value for value in ground)


def test_a_half_transparent_pixel_is_blended():
    veil = PIL.Image.new("RGBA", (4, 4), (0, 0, 0, 55))
    assert opened(read(saved(veil, "PNG"))).getpixel((0, 0)) == (200, 200, 200)


def test_sixteen_bit_grey_is_not_bleached():
    assert opened(read(saved(PIL.Image.new("I;16", (4, 4), 257 * 100), "PNG"))).getpixel((0, 0)) == (100,) * 3


def test_a_heavy_picture_is_brought_within_the_limit():
    noise = PIL.Image.frombytes("RGB", (500, 400), random.Random(1).randbytes(600_000))
    image = read(saved(noise, "BMP"), image_bytes=100_000)
    assert len(image.content) <= 100_000 and opened(image).format == "JPEG"


def test_a_picture_that_is_damaged_or_would_be_illegible_is_refused():
    assert refusal(png()[:50]).startswith("damaged: This picture")
    assert "too small to read" in refusal(saved(PIL.Image.new("1", (1000, 12000)), "PNG"))
