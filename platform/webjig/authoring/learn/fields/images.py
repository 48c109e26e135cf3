"""The address of a picture that may be loaded lazily."""

from collections.abc import Sequence

from turbohtml import Element

from webjig.authoring.learn.fields.trial_page import URL, Spec

IMAGE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src")
_SOURCE_SETS = ("data-srcset", "srcset")
_BY_PREFERENCE = (*IMAGE_ATTRIBUTES[:-1], "data-srcset", "src", "srcset")


def image_attribute(image: Element) -> str | None:
    return next(
        (name for name in _BY_PREFERENCE if not (image.attr(name) or "data:").startswith("data:")), None
    )


def image_source(image: Element) -> str | None:
    return image.attr(name) if (name := image_attribute(image)) else None


def image_field(query: Spec, images: Sequence[Element]) -> Spec:
    """A site often loads its first pictures at once and the rest lazily, with a placeholder in `src`."""
    used = set(map(image_attribute, images))
    names = [name for name in _BY_PREFERENCE if name in used] or ["src"]
    ((language, path),) = query.items()
    paths = [f"{path}::attr({name})" if language == "css" else f"{path}/@{name}" for name in names]
    if len(names) == 1:
        return {language: paths[0], **({"regex": r"\S*[^\s,]"} if names[0] in _SOURCE_SETS else {}), **URL}
    reads = (
        rf"regex(r'\S*[^\s,]', {language}({path!r}))" if name in _SOURCE_SETS else f"{language}({path!r})"
        for name, path in zip(names, paths, strict=True)
    )
    return {"expr": f"abs_url({' or '.join(reads)})"}
