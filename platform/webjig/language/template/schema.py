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
    name: str = Field(
        min_length=1, max_length=200, description="The template's name. It must be unique in a database."
    )
    description: str = Field("", description="A note for readers. webjig ignores it.")
    sets: list[str] = Field(
        [], description="Named groups that the template belongs to. `crawl SET` crawls a whole group."
    )
    url_pattern: str = Field(
        description="The script runs on pages whose URL, after redirects, contains a match of this regex."
    )
    seeds: list[Any] = Field(
        [],
        description="Where the crawl starts: URLs, or objects with `url`, `priority` and `every`. A sitemap "
        "or a feed is expanded. The templates of a crawl share their seeds.",
    )
    max_depth: int = Field(
        5,
        ge=0,
        le=1_000_000,
        description="How many links deep the crawl goes. The seeds are at depth 0.",
    )
    fetch: Literal["static", "browser"] = Field(
        "static", description="`static` fetches over plain HTTP, and `browser` in Chromium."
    )
    load: list[Literal["images", "fonts", "media"]] = Field(
        [], description="Resources for the browser to load that it normally skips: images, fonts or media."
    )
    links: Literal["site", "matching", "none"] | None = Field(
        None,
        description="Which links on this template's sites are followed automatically: `site` (all that stay "
        "on the crawl's sites), `matching` (those that match a `url_pattern`) or `none`. The "
        "default is `site`, or `none` if the script has a `follow`. If templates share a site, "
        "the widest choice applies.",
    )
    allow: str | list[str] = Field(
        [], description="Regexes for more URLs to crawl, such as those outside the seeds' sites."
    )
    deny: str | list[str] = Field(
        [],
        description="Regexes for URLs that are never fetched. They apply to this template's sites, or to all "
        "sites if it has no seeds.",
    )
    priorities: dict[str, int | str] = Field(
        {}, description="Maps URL regexes to priorities. The first one that matches applies."
    )
    once: bool = Field(
        False,
        description="Fetch each matching page only once, instead of at every crawl. Editing the template "
        "fetches them again.",
    )
    model: str | None = Field(None, description="The model that records are checked against.")
    key: list[str] | None = Field(
        None, description="The fields that identify a record. By default the model's."
    )
    volatile: list[str] = Field(
        [],
        description="Fields, such as view counters, whose change alone does not make a new version of a record.",
    )
    timezone: str = Field(
        "UTC", description="The time zone of times that give none, such as `Asia/Shanghai` or `+08:00`."
    )
    locale: str | None = Field(
        None,
        description="The locale for reading dates and numbers, such as `en-GB`. By default the page's language.",
    )
    encoding: str | None = Field(
        None, description="The pages' encoding, where they declare none or a wrong one."
    )
    headers: dict[str, Any] | str = Field(
        {},
        description='Request headers, sent only to this template\'s sites. Each value is text or `{"expr": '
        "...}`. One expression that gives all the headers works too.",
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
        description="An expression that is true on a block or CAPTCHA page of this template's sites. Such a "
        "page is not scraped: webjig slows down and retries it.",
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
