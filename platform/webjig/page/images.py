"""The address of a picture. One that is loaded lazily has only a placeholder in `src`."""

from turbohtml import Element

from webjig.page.text import srcset_candidates

LAZY_SOURCES = (
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-lazy",
    "data-actualsrc",
    "data-echo",
    "data-url",
)
SOURCE_SETS = ("data-srcset", "srcset")
BY_PREFERENCE = (*LAZY_SOURCES, "data-srcset", "src", "srcset")


def image_attribute(image: Element) -> str | None:
    """The attribute of an <img> that has its address."""
    written = ((name, (image.attr(name) or "").strip()) for name in BY_PREFERENCE)
    return next((name for name, value in written if value and not value.startswith("data:")), None)


def image_source(image: Element) -> str | None:
    """The address as written. Of a srcset it is the last, which is usually the largest."""
    if (name := image_attribute(image)) is None:
        return None
    value = image.attr(name) or ""
    return next((url for url, _ in srcset_candidates(value)[-1:]), None) if name in SOURCE_SETS else value
