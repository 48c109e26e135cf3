"""Settings: from flags or arguments, else the environment, else webjig.toml."""

import re
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

from pydantic import Field, field_validator

from webjig.crawl.setting_sources import VARIABLE_PREFIX, read_sources
from webjig.errors import TemplateError, UsageError
from webjig.frontier.politeness import PolitenessPolicy
from webjig.language.parsing.validation import Schema
from webjig.language.template.seeds import read_duration, read_priority
from webjig.page.urls import absolute, fetchable, host_of, origin_of
from webjig.sinks.network import Network

TRACKING_PARAMETERS = (
    *("utm_*", "gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "igshid"),
    *("mc_cid", "mc_eid", "_ga", "_gl", "spm", "jsessionid", "phpsessid", "aspsessionid*", "sessionid"),
    *("session_id", "sid", "cfid", "cftoken", "oscsid", "zenid"),
)
_OF_THE_CRAWL = (
    *("delay", "per_host", "timeout", "retries", "max_chain", "user_agent", "robots", "nofollow"),
    *("drop_params", "allow_addresses", "public_only", "queue", "sites", "archive"),
)


class _Common(Schema):
    @field_validator("proxy", check_fields=False)
    @classmethod
    def _check_proxy(cls, value: str | list[str] | None) -> str | list[str] | None:
        from webjig.fetch.proxies import FROM_ENVIRONMENT, is_proxy_url

        for proxy in [value] if isinstance(value, str) else value or ():
            if proxy not in ("", FROM_ENVIRONMENT) and not is_proxy_url(proxy):
                raise ValueError("must be a URL such as http://HOST:PORT or socks5://HOST:PORT, or env")
        return value

    @field_validator("user_agent", check_fields=False)
    @classmethod
    def _check_user_agent(cls, value: str | None) -> str | None:
        if value is not None and not (value.strip() and value.isprintable()):
            raise ValueError("must be one line of text")
        return value


class SiteSettings(_Common):
    delay: float | None = Field(None, ge=0, allow_inf_nan=False)
    per_host: int | None = Field(None, ge=1)
    priority: int | str = 0
    proxy: str | list[str] | None = None
    user_agent: str | None = None
    verify_tls: bool = True

    @field_validator("priority")
    @classmethod
    def _check_priority(cls, value: int | str) -> int:
        return read_priority(value)


class Settings(_Common):
    db: str = Field("webjig.db", description="The database: a SQLite file, or a SQLAlchemy URL.")
    plugins: list[str] = Field([], description="Plug-ins to load: Python files, folders or packages.")
    delay: float = Field(0.5, ge=0, allow_inf_nan=False, description="Seconds between requests to a host.")
    per_host: int = Field(2, ge=1, description="Maximum concurrent requests to one host.")
    concurrency: int = Field(
        64,
        ge=1,
        description="Maximum concurrent requests in total."
        " If slow sites use them all, each watched site still gets one.",
    )
    workers: int | None = Field(None, ge=1, le=256, description="Worker processes. By default one per core.")
    timeout: float = Field(
        60.0, gt=0, allow_inf_nan=False, description="Time limit for one request, in seconds."
    )
    retries: int = Field(3, ge=0, description="Retries after a temporary failure.")
    max_pages: int | None = Field(
        None, ge=1, description="Stops after this many pages. The run can be resumed."
    )
    max_time: float | str | None = Field(
        None, description="Stops after this time (`90`, `15m`). The run can be resumed."
    )
    max_chain: int = Field(10_000, ge=1, description="Maximum number of `same_depth` links in a row.")
    user_agent: str | None = Field(None, description="The `User-Agent` header. By default `webjig/VERSION`.")
    robots: bool = Field(True, description="Whether robots.txt is obeyed.")
    nofollow: bool = Field(False, description="Whether links marked `nofollow` are skipped.")
    drop_params: bool | list[str] = Field(
        False,
        description="Removes tracking and session parameters from links. Or a list of names, where `*` is any"
        " text.",
    )
    proxy: str | list[str] | None = Field(
        None, description="An HTTP or SOCKS proxy's URL, a list of them, or `env` for the usual variables."
    )
    ca_file: str | None = Field(None, description="More certificate authorities to trust, as a PEM file.")
    allow_addresses: list[str] = Field(
        [], description="Non-public addresses to allow: HOST, HOST:PORT or a network."
    )
    public_only: bool = Field(
        False, description="Whether seeds and logins at non-public addresses are refused too."
    )
    frontier: str = Field(
        "sql",
        description="Where URLs are queued: `sql`, `memory`, `redis://HOST` or `stomp://HOST/queue/NAME`.",
    )
    node: str | None = Field(None, description="This node's number with a `stomp://` frontier, as in `2/3`.")
    queue: str = Field(
        "host",
        description="How URLs are grouped: `host`, `ip`, `bucket`, `surt`, `domain`, `url-hash` or a plug-in's.",
    )
    dedupe: str = Field(
        "database",
        description="The duplicate filter: `database`, `set`, `hash`, `bloom`, `bloom-lossy` or a plug-in's.",
    )
    bloom_error_rate: float = Field(0.0001, gt=0, lt=1, description="The Bloom filter's false positive rate.")
    browser: str | None = Field(None, description="The path of Chromium or Chrome.")
    browser_pages: int = Field(4, ge=1, description="Maximum open pages in each worker's browser.")
    downloads: str | None = Field(
        None, description="The folder for downloads. By default `downloads`, beside a SQLite file."
    )
    archive: bool = Field(False, description="Whether pages are kept as WARC files, for `replay`.")
    archive_folder: str | None = Field(
        None, description="The folder for WARC files. By default `archive`, beside a SQLite file."
    )
    webhook: str | None = Field(None, description="A URL that receives a run's health alarms, as JSON.")
    solr: list[str] = Field([], description="Solr cores or collections to send the records to.")
    activemq: list[str] = Field([], description="ActiveMQ queues or topics to send the records to.")
    stem: str | None = Field(
        None, description="The language in which `search` also matches other forms of words."
    )
    log: str | None = Field(None, description="A file that gets a JSON line for each page.")
    metrics_port: int | None = Field(
        None, ge=1, le=65535, description="A loopback port for Prometheus metrics."
    )
    secrets_folder: str | None = Field(
        None, description="Where `secret set` writes. By default `.webjig-secrets`, beside a SQLite file."
    )
    allow_origins: list[str] = Field(
        [], description="Sites whose pages may search and read records through `serve`, as `https://HOST`."
    )
    keep_runs: int = Field(5, ge=2, description="How many runs of a crawl keep their pages and problems.")
    keep_history: float | str | None = Field(
        None, description="How long the change log and old versions are kept (`90d`). By default for ever."
    )
    sites: dict[str, SiteSettings] = Field(
        {}, description="By host: `delay`, `per_host`, `priority`, `proxy`, `user_agent` and `verify_tls`."
    )

    @field_validator("max_time", "keep_history")
    @classmethod
    def _check_duration(cls, value: float | str | None) -> float | None:
        return None if value is None else read_duration(value if isinstance(value, str) else f"{value:f}")

    @field_validator("frontier")
    @classmethod
    def _check_frontier(cls, value: str) -> str:
        if not re.fullmatch(r"sql|memory|rediss?://.+|stomp(\+ssl)?://.+/queue/.+", value):
            raise ValueError("must be sql, memory, redis://HOST:6379 or stomp://HOST:61613/queue/NAME")
        return value

    @field_validator("webhook")
    @classmethod
    def _check_webhook(cls, value: str | None) -> str | None:
        if value and not fetchable(absolute(value)):
            raise ValueError("must be an http or https URL")
        return value

    @field_validator("allow_origins")
    @classmethod
    def _check_origins(cls, values: list[str]) -> list[str]:
        origins = []
        for value in " ".join(values).replace(",", " ").split():
            url = fetchable(absolute(value))
            if not url or "*" in url or url != f"{origin_of(url)}/":
                raise ValueError(
                    f"{value!r} is not an origin such as https://app.example, with no path and no *"
                )
            origins.append(origin_of(url))
        return origins

    @field_validator("node")
    @classmethod
    def _check_node(cls, value: str | None) -> str | None:
        parts = re.fullmatch(r"([1-9][0-9]{0,2})/([1-9][0-9]{0,2})", value or "1/1")
        if not parts or int(parts[1]) > int(parts[2]):
            raise ValueError("must be this node's number and the number of nodes, from 1/3 to 3/3 for three")
        return value

    @field_validator("ca_file")
    @classmethod
    def _check_ca_file(cls, value: str | None) -> str | None:
        if value:
            import ssl

            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(value)
            except OSError:
                raise ValueError(f"{value} is not a PEM file of certificates that can be read") from None
        return value

    @field_validator("sites", mode="before")
    @classmethod
    def _check_sites(cls, sites: Any) -> Any:
        for name, body in sites.items() if isinstance(sites, dict) else ():
            if isinstance(body, dict) and any(isinstance(inner, dict) for inner in body.values()):
                raise ValueError(f'a host needs quotes, as in [sites."{name}.{next(iter(body))}"]')
            if not _host_named(name):
                raise ValueError(f"{name!r} is not a host")
            SiteSettings.read(body, f'$.sites."{name}"')
        return sites

    @classmethod
    def load(cls, given: Mapping[str, Any]) -> Self:
        """`given` overrules the environment, and that the file. None stands for not given."""
        merged: dict[str, Any] = {}
        for source, values in read_sources(cls.model_fields, given):
            try:
                cls.read(values, "$")
            except TemplateError as error:
                name, _, cause = str(error).removeprefix("$.").partition(":")
                raise UsageError(
                    f"{source}{name.upper() if source == VARIABLE_PREFIX else name}:{cause}"
                ) from None
            merged |= values
        settings = cls.read(merged, "$")
        if (settings.frontier_kind == "routed") != bool(settings.node):
            raise UsageError("--frontier stomp://HOST:61613/queue/NAME and --node N/COUNT go together")
        return settings

    @property
    def frontier_kind(self) -> str:
        return {"redis": "redis", "stomp": "routed"}.get(self.frontier[:5], self.frontier)

    @property
    def place(self) -> tuple[int, int]:
        """This node's number, and how many nodes there are."""
        number, _, count = (self.node or "1/1").partition("/")
        return int(number), int(count)

    @property
    def network(self) -> Network:
        """How sinks and webhooks connect."""
        hosts = {host: (own.proxy, own.verify_tls) for host, own in self.by_host.items()}
        return Network(self.ca_file, self.proxy, hosts)

    def for_other_nodes(self) -> dict[str, Any]:
        """What shapes the crawl, and not the machine. A proxy's URL may hold a password."""
        return self.model_dump(include=set(_OF_THE_CRAWL), exclude={"sites": {"__all__": {"proxy"}}})

    def over(self, others: Mapping[str, Any]) -> Self:
        """These settings where they were given, and else the others."""
        return self.read({**others, **self.model_dump(exclude_unset=True)}, "$")

    @cached_property
    def agent(self) -> str:
        return self.user_agent or f"webjig/{version('webjig')}"

    @cached_property
    def by_host(self) -> dict[str, SiteSettings]:
        return {_host_named(name): site for name, site in self.sites.items()}

    def for_host(self, host: str) -> SiteSettings | None:
        return self.by_host.get(host.removeprefix("www."))

    def politeness(self, host: str) -> PolitenessPolicy:
        site = self.for_host(host)
        if site is None:
            return PolitenessPolicy(self.delay, self.per_host)
        delay = self.delay if site.delay is None else site.delay
        return PolitenessPolicy(delay, site.per_host or self.per_host, int(site.priority))

    @property
    def dropped_parameters(self) -> list[str]:
        return (
            self.drop_params
            if isinstance(self.drop_params, list)
            else [*TRACKING_PARAMETERS] * self.drop_params
        )


def _host_named(name: str) -> str:
    return host_of(absolute(name if "://" in name else f"http://{name}") or "").removeprefix("www.")
