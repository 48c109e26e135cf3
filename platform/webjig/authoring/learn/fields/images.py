"""The field for a picture that may be loaded lazily."""

from collections.abc import Sequence

from turbohtml import Element

from webjig.authoring.learn.fields.trial_page import URL, Spec
from webjig.page.images import BY_PREFERENCE, LAZY_SOURCES, SOURCE_SETS, image_attribute

IMAGE_ATTRIBUTES = (*LAZY_SOURCES, "src")


def image_field(query: Spec, images: Sequence[Element]) -> Spec:
    """A site often loads its first pictures at once and the rest lazily, with a placeholder in `src`."""
    used = set(map(image_attribute, images))
    names = [name for name in BY_PREFERENCE if name in used] or ["src"]
    ((language, path),) = query.items()
    paths = [f"{path}::attr({name})" if language == "css" else f"{path}/@{name}" for name in names]
    if len(names) == 1:
        return {language: paths[0], **({"regex": r"\S*[^\s,]"} if names[0] in SOURCE_SETS else {}), **URL}
    reads = (
        rf"regex(r'\S*[^\s,]', {language}({path!r}))" if name in SOURCE_SETS else f"{language}({path!r})"
        for name, path in zip(names, paths, strict=True)
    )
    return {"expr": f"abs_url({' or '.join(reads)})"}
