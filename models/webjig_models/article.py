from datetime import datetime

from webjig.plugin import Image, Model, Text, Url, Volatile


class Article(Model, key=["url"]):
    """A news story or a blog post."""

    url: Url
    title: Text
    summary: Text | None
    body: Text | None
    author: str | None
    published: datetime | None
    category: str | None
    tags: list[str]
    image: Image | None
    source: str | None
    views: Volatile[int | None]
