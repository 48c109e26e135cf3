"""The keys of a template."""

from typing import Any, Literal

from pydantic import Field

from webjig.language.parsing.validation import Schema


class SeedSchema(Schema):
    """A seed is a URL, or an object with these keys."""

    short_forms = ("string",)

    url: str = Field(description="The URL. `[1-50]` is a range, `{name}` a parameter.")
    priority: int | str = Field(0, description="A whole number, or NORMAL, MEDIUM, HIGH or HIGHEST.")
    every: str | None = Field(None, description="How often `crawl --watch` visits it, such as `6h`.")


class LoginSchema(Schema):
    url: str = Field(description="The page on which the steps run.")
    steps: list[Any] = Field(description="The steps that sign in.")
    check: str | None = Field(None, description="An expression that is true on any page while signed in.")

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"steps": "step"}


class HeaderSchema(Schema):
    short_forms = ("string", "number", "boolean", "null")

    expr: str = Field(description="An expression that gives the header's value.")


class AuthSchema(Schema):
    user: Any = Field(description='Text, or `{"expr": ...}`.')
    password: Any = Field("", description="""Text, or better `{"expr": "secret('NAME')"}`.""")


class TemplateSchema(Schema):
    whole_keys = ("login", "auth")

    json_schema: str = Field("", alias="$schema", description="Where an editor finds the JSON Schema.")
    name: str = Field(min_length=1, max_length=200, description="Names the template. Unique in a database.")
    description: str = Field("", description="For people.")
    sets: list[str] = Field([], description="Names under which templates are crawled together.")
    url_pattern: str = Field(description="A regex, searched for in each page's URL after redirects.")
    seeds: list[Any] = Field(
        [],
        description="Where the crawl starts: URLs, or objects with `url`, `priority` and `every`. "
        "A sitemap or a feed is expanded. All seeds of a crawl are pooled.",
    )
    max_depth: int = Field(
        5,
        ge=0,
        le=1_000_000,
        description="How many links the crawl goes from these seeds, which are at depth 0.",
    )
    fetch: Literal["static", "browser"] = Field("static", description="Over plain HTTP, or in Chromium.")
    load: list[Literal["images", "fonts", "media"]] = Field(
        [], description="What the browser loads although it does not by default."
    )
    links: Literal["site", "matching", "none"] | None = Field(
        None,
        description="Which links are followed automatically on this template's sites: all that stay on the crawl's "
        "sites, those that some `url_pattern` matches, or none. `site` by default, `none` if the script has a "
        "`follow`. Where templates share a site, the widest wins.",
    )
    allow: str | list[str] = Field([], description="URL regexes: more to crawl, beyond the seeds' sites.")
    deny: str | list[str] = Field(
        [],
        description="URL regexes: what is never fetched on this template's sites (on all, if it has no seeds).",
    )
    priorities: dict[str, int | str] = Field(
        {}, description="The priority of URLs, by the first of these regexes that is found in them."
    )
    once: bool = Field(False, description="Its pages are fetched in one pass only, and again if it changes.")
    model: str | None = Field(None, description="The model that records are checked against.")
    key: list[str] | None = Field(
        None, description="The fields that identify a record. By default the model's."
    )
    volatile: list[str] = Field([], description="Fields whose change alone makes no new version of a record.")
    timezone: str = Field("UTC", description="For times that name no zone: `Asia/Shanghai`, or `+08:00`.")
    locale: str | None = Field(
        None, description="For dates and numbers, such as `en-GB`. By default the page's."
    )
    encoding: str | None = Field(
        None, description="The pages' encoding, where they declare none or a wrong one."
    )
    headers: dict[str, Any] | str = Field(
        {},
        description='Sent to this template\'s sites and no other. A value is text, or `{"expr": ...}`. '
        "The whole may be one expression instead.",
    )
    auth: dict[str, Any] | None = Field(
        None,
        description="`user` and `password`, for basic or digest authentication on this template's sites.",
    )
    statuses: list[int] = Field(
        [], description="Error statuses whose pages the script still reads, such as `[404, 410]`."
    )
    login: dict[str, Any] | None = Field(
        None,
        description="`url`, `steps` and `check`: signs in before any seed, and again when `check` is false.",
    )
    blocked: str | None = Field(
        None,
        description="An expression that is true on a block or CAPTCHA page of this template's sites. "
        "Such a page slows the host and is retried, not scraped.",
    )
    script: list[Any] = Field(description="The steps that run on each matching page.")
    processors: list[Any] = Field(
        [], description="Record processors, which run on each record after the script."
    )
    samples: list[Any] = Field(
        [], description="Saved pages with their records, as `template export` writes them."
    )

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {
            "seeds": SeedSchema,
            "headers": HeaderSchema,
            "auth": AuthSchema,
            "login": LoginSchema,
            "script": "step",
            "processors": "processor",
        }
