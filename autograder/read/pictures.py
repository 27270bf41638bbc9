"""A student's image, upright and of a size that both a browser and the PDF take."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image, ImageOps

from autograder.homework import MB
from autograder.read.markup import gap

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")  # those that JupyterLab shows, with SVG
KEPT_BYTES = 200_000  # a PNG up to this size is shown as it is
KEPT_PIXELS = 3_000_000  # a page of A4 at 175 dots an inch
MAX_PIXELS = 60_000_000
MAX_SVG_MB = 5
MAX_IMAGES, MAX_TOTAL_MB, MAX_TOTAL_PIXELS = 100, 60, 400_000_000
SVG = "image/svg+xml"


class Pictures:
    """Those of one question, whose cost together is limited: one small file may be linked many times."""

    def __init__(self) -> None:
        self._count = self._bytes = self._pixels = 0

    def show(self, name: str, read: Callable[[], bytes]) -> Element:
        """An `img` that holds its data, or a gap. `name` starts a sentence."""
        self._count += 1
        if self._count > MAX_IMAGES or self._bytes > MAX_TOTAL_MB * MB or self._pixels > MAX_TOTAL_PIXELS:
            limits = f"{MAX_IMAGES} images, {MAX_TOTAL_MB} MB or {MAX_TOTAL_PIXELS // 10**6} million pixels"
            return gap(f"{name} is not shown: the limit is {limits} a question.")
        try:
            self._bytes += len(data := read())
            if re.match(rb"(\xef\xbb\xbf)?\s*<", data):
                if len(data) > MAX_SVG_MB * MB:
                    return gap(f"{name} is not shown: it is an SVG of over {MAX_SVG_MB} MB. Use a PNG.")
                return _svg(data)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of sizes that are refused below, and of odd metadata
                return self._raster(data)
        except Image.DecompressionBombError:
            return gap(f"{name} is not shown: it has over {MAX_PIXELS // 10**6} million pixels.")
        except Exception:  # decoders raise all kinds of errors on damaged files
            return gap(f"{name} could not be read. PNG, JPEG, GIF, WebP, BMP and SVG can be shown.")

    def _raster(self, data: bytes) -> Element:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            is_plain = (
                image.format == "PNG" and b"eXIf" not in data and image.width * image.height <= KEPT_PIXELS
            )
            if is_plain and len(data) <= KEPT_BYTES:  # as nearly every figure is, so it is not decoded
                image.verify()
                return _img("image/png", data, width=str(image.width))
            scale = min(1, math.sqrt(KEPT_PIXELS / (image.width * image.height)), 60_000 / max(image.size))
            size = math.ceil(image.width * scale), math.ceil(image.height * scale)
            image.draft(None, size)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            self._pixels += image.width * image.height
            if image.mode.startswith("I"):  # 16 bits of grey, which a plain conversion would clip to white
                small = image.point(lambda level: level / 256).convert("RGB")
            else:
                small = image.convert("RGBA" if image.has_transparency_data else "RGB")
        small = ImageOps.exif_transpose(small.resize(size, reducing_gap=2))
        page = Image.new("RGB", small.size, "white")
        page.paste(small, mask=small if small.mode == "RGBA" else None)
        page.save(encoded := io.BytesIO(), "JPEG", quality=80, subsampling=0)
        return _img("image/jpeg", encoded.getvalue(), width=str(round(page.width / scale)))


def _img(kind: str, data: bytes, **size: str) -> Element:
    return Element("img", {"src": f"data:{kind};base64,{base64.b64encode(data).decode()}", **size})


def _svg(data: bytes) -> Element:
    """Inside `img` a browser runs and loads nothing, but the PDF's typesetter would follow addresses."""
    drawing = ElementTree.fromstring(data.removeprefix(b"\xef\xbb\xbf").strip())
    if drawing.tag == "svg":  # a browser shows nothing without the namespace
        drawing.set("xmlns", "http://www.w3.org/2000/svg")
    elif not drawing.tag.endswith("}svg"):
        raise ValueError
    for part in drawing.iter():
        for name, address in part.items():
            if name.endswith("href") and not re.match(r"#|data:image/(png|jpeg|gif|webp);", address):
                del part.attrib[name]
    return _img(SVG, ElementTree.tostring(drawing))
