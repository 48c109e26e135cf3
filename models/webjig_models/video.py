from datetime import datetime

from webjig.plugin import Image, Model, Text, Url, Volatile


class Video(Model, key=["url"]):
    """A film, an episode or a clip."""

    url: Url
    title: Text
    description: Text | None
    directors: list[str]
    actors: list[str]
    published: datetime | None
    duration: str | None
    category: str | None
    tags: list[str]
    image: Image | None
    video_url: Url | None
    rating: float | None
    views: Volatile[int | None]
