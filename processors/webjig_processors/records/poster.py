import re
from typing import Any

from pydantic import Field
from turbohtml import Element

from webjig.plugin import Compiler, Context, Emitted, Page, RecordProcessor
from webjig.plugin.helpers import LAZY_SOURCES, Process, fetchable, srcset_candidates, text_of
from webjig_processors.fields import download

_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_STAND_IN = (
    r"(?:blank|spacer|pixel|loading|loader|spinner|lazy(?:load)?|transparent|gr[ae]y|empty|1x1|no-?image)"
)
_PLACEHOLDER = re.compile(
    rf"(?i)^(?:data:|about:|#|$)|placeholder[^/]*$|(?:^|/){_STAND_IN}[\d_x-]*\.\w+(?:\?|$)"
)
_BACKGROUND = re.compile(r"""url\(\s*["']?([^"')]+)""")
_PAGE_IMAGE = 'meta[property="og:image"], meta[name="og:image"]'


class Poster(RecordProcessor):
    """Turns an image field into the absolute URL of the real image. It runs automatically on a model's
    `image` fields.

    The field may select the `<img>`, an element around it, or its `src`. A lazy-load attribute is
    preferred to `src`. If `src` is a placeholder, the widest image of `srcset` is used. If there is no
    image, a single field gets the page's `og:image`, unless the record comes from a loop. A list field
    gets each image inside its matches once.
    """

    do = "poster"
    automatic = True

    field: str | list[str] | None = Field(
        None, description="One or several. By default the model's fields of type `image`, or else `image`."
    )
    download: bool = Field(
        False, description="Also saves the file, and describes it in the field `NAME_file`."
    )

    def compile(self, compiler: Compiler) -> Process | None:
        typed = compiler.model.fields if compiler.model else {}
        names = [self.field] if isinstance(self.field, str) else self.field
        names = names or [name for name, field in typed.items() if field.type == "image"]
        if not names and compiler.path != "$":  # the template lists it
            names = ["image"]
        path = compiler.path

        async def process(record: Emitted, context: Context) -> None:
            for name in names:
                many = typed[name].many if name in typed else isinstance(record.fields.get(name), list)
                found = _real_urls(record, name, many)
                if many:
                    record.fields[name] = found if name in record.fields else None
                else:
                    record.fields[name] = (
                        found[0] if found else None if record.in_loop else _page_image(record.page)
                    )
                if self.download:
                    record.fields[f"{name}_file"] = await download(record.fields[name], context, path)

        return process if names else None


def _real_urls(record: Emitted, name: str, many: bool) -> list[str]:
    value = record.fields.get(name)
    values = value if isinstance(value, list) else [value]
    sources = record.sources.get(name, [])
    if len(sources) != len(values):
        sources = [(sources[0][0] if sources else record.page, None)] * len(values)
    urls = []
    for each, (page, match) in zip(values, sources, strict=True):
        gallery = match.select("img") if many and _is_untouched(each, match) else []
        hrefs = [_image_in(image) for image in gallery] or [_real_href(each, match, page)]
        urls += [url for href in hrefs if href and (url := fetchable(page.resolve(href)))]
    return list(dict.fromkeys(urls))  # carousels repeat their images


def _is_untouched(value: Any, match: Any) -> bool:
    """Whether the field holds just the text of the element that it selected."""
    return isinstance(match, Element) and (not value or value == text_of(match))


def _real_href(value: Any, match: Any, page: Page) -> str | None:
    value = value.get("url") if isinstance(value, dict) else value  # as JSON-LD gives it
    if _is_untouched(value, match):
        return _image_in(match) or (value if page.kind == "xml" else None)
    if not isinstance(value, str):
        return None
    owner = getattr(match, "getparent", lambda: None)()
    if isinstance(owner, Element) and value == (owner.attr("src") or "").strip():
        return _image_in(owner)
    return None if _PLACEHOLDER.search(value) else value


def _image_in(element: Element) -> str | None:
    image = element if element.tag in ("img", "video") else element.select_one("img") or element
    picture = image.closest("picture")
    holders = [image, *(picture.select("source") if picture else [])]
    background = _BACKGROUND.search(image.attr("style") or "")
    candidates = [
        *(image.attr(name) for name in (*LAZY_SOURCES, "poster", "src")),
        *(_widest(holder.attr(name) or "") for holder in holders for name in _SOURCE_SETS),
        *(image.attr(name) for name in ("data-bg", "content", "href", "url")),
        background[1] if background else None,
    ]
    return next((href for href in candidates if href and not _PLACEHOLDER.search(href.strip())), None)


def _widest(srcset: str) -> str | None:
    def size(candidate: tuple[str, str]) -> float:
        match = re.match(r"[0-9]+(?:\.[0-9]+)?", candidate[1])
        return float(match[0]) if match else 1.0

    return max(srcset_candidates(srcset), key=size, default=(None, ""))[0]


def _page_image(page: Page) -> str | None:
    meta = page.tree.select_one(_PAGE_IMAGE) if page.kind == "html" else None
    href = meta.attr("content") if meta else None
    return fetchable(page.resolve(href)) if href else None
