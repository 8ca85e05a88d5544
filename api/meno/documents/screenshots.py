"""The pictures that go with a question. Their bytes pass through the learner's hands, so each is checked."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import replace

from meno.documents.reading import read_file
from meno.documents.records import Image, Limits, UnreadableError

# Providers scale down what is larger. Four of these, in base64, fit a request and a record of an export.
SCREENSHOT = Limits(image_side=1568, image_bytes=500_000)
MAX_ENCODED_CHARS = 4 * (SCREENSHOT.image_bytes // 3 + 1)
_REMEMBERED = 4096

# What this process has cleaned lately, by digest and without the content. It need not be cleaned again.
_cleaned: OrderedDict[bytes, Image] = OrderedDict()
_changing = threading.Lock()


def vouch_for(image: Image) -> Image:
    """For one that `read_file` has just made, within the limits of `SCREENSHOT`."""
    with _changing:
        _cleaned[hashlib.sha256(image.content).digest()] = replace(image, content=b"")
        if len(_cleaned) > _REMEMBERED:
            _cleaned.popitem(last=False)
    return image


def _picture(content: bytes, limits: Limits) -> Image:
    if not isinstance(found := read_file("", content, limits), Image):
        raise UnreadableError("unsupported", "This is not a picture.")
    return found


def cleaned(content: bytes) -> Image:
    """Raises as `read_file` does."""
    if known := _cleaned.get(hashlib.sha256(content).digest()):
        return replace(known, content=content)
    return vouch_for(_picture(content, SCREENSHOT))


def scaled(image: Image, side: int) -> Image:
    return _picture(image.content, replace(SCREENSHOT, image_side=side))
