from datetime import datetime

from webjig.plugin import Model, Text, Url


class Job(Model, key=["url"]):
    """A job posting."""

    url: Url
    title: Text
    company: str | None
    location: str | None
    description: Text | None
    salary: str | None
    salary_min: float | None
    salary_max: float | None
    currency: str | None
    employment_type: str | None
    remote: bool | None
    published: datetime | None
    tags: list[str]
