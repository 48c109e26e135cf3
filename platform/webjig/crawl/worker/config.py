"""All that a process needs to take part in a run, in a form that can be sent to it."""

import copy
import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from webjig.crawl.settings import Settings
from webjig.fetch.contract import Session
from webjig.fetch.credentials import Account, Grants, https_realm
from webjig.fetch.guard import AddressGuard
from webjig.frontier.scope import Scope
from webjig.language.plugins.registry import load_plugins
from webjig.language.records.models import Catalog, ModelType
from webjig.language.runtime.secrets import value_of
from webjig.language.runtime.tab import Tab
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.page.page import Page
from webjig.page.urls import endpoint_of, site_of


class TemplateBundle(msgspec.Struct):
    """Templates with all that they need to be compiled in another process."""

    templates: list[tuple[Any, int]]  # body and revision
    models: list[Any]
    lookups: dict[str, dict[str, str]]

    def compile(self) -> list[Template]:
        catalog = self.catalog()
        return [compile_template(body, catalog, revision) for body, revision in self.templates]

    def catalog(self) -> Catalog:
        return Catalog(
            {model["name"]: ModelType.from_json(model) for model in self.models}, lookups=self.lookups
        )


def bundle_of(templates: Sequence[Template], catalog: Catalog) -> TemplateBundle:
    models = {
        model.name: model.to_json() for template in templates if (model := template.record_pipeline.model)
    }
    lookups = {name: dict(catalog.lookups[name]) for t in templates for name in sorted(t.info.lookups)}
    return TemplateBundle(
        [(template.body, template.revision) for template in templates], list(models.values()), lookups
    )


class WorkerConfig(msgspec.Struct):
    bundle: TemplateBundle
    params: dict[str, str]
    sites: dict[str, list[str]]  # as Scope takes them
    trusted: list[tuple[str, int]]  # the hosts and ports that seeds name
    settings: dict[str, Any]
    plugins: list[str]
    chains: dict[str, list[str]]  # the names of each chain's processors
    plugin_digest: str  # of their source
    grants: Grants = msgspec.field(default_factory=Grants)
    earlier_revisions: dict[str, dict[int, str]] = {}  # bodies, by template, of those that earlier passes ran


def load_config(encoded: bytes) -> tuple[WorkerConfig, Settings, list[Template]]:
    """For a child process. It loads the plug-ins, and compiles the templates."""
    config = msgspec.json.decode(encoded, type=WorkerConfig)
    load_plugins(config.plugins)
    return config, Settings.read(config.settings, "$"), config.bundle.compile()


def signature(*parts: Any) -> bytes:
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).digest()


class _NoPage:
    """Stands in for a tab where headers are worked out, before any page is there."""

    page = Page("", b"")


def new_session(
    settings: Settings,
    scope: Scope,
    params: dict[str, str],
    trusted: Iterable[tuple[str, int]],
    grants: Grants | None = None,
) -> Session:
    """Raises StepError if a secret is not set, or a template's headers can't be worked out."""
    session = Session(
        settings.agent,
        timeout=settings.timeout,
        retries=settings.retries,
        guard=AddressGuard(settings.allow_addresses),
        grants=copy.deepcopy(grants) or Grants(),
        proxy=settings.proxy,
        ca_file=Path(settings.ca_file) if settings.ca_file else None,
        downloads=Path(settings.downloads or "downloads"),
        browser_path=settings.browser,
        browser_pages=settings.browser_pages,
    )
    named = list(trusted)
    sites = {site: list(names) for site, names in scope.sites.items()}
    for template in scope.templates:
        if template.login:
            url = next(template.login.url.urls(params))
            named.append(endpoint_of(url))
            session.grants.add(url, [template.name])
            sites.setdefault(site_of(url), []).append(template.name)
    for host, port in () if settings.public_only else named:
        session.guard.trust(host, port)
    sites_of: dict[str, list[str]] = {}
    for site, names in sites.items():
        for name in names:
            sites_of.setdefault(name, []).append(site)
    no_page: Tab = _NoPage()  # type: ignore[assignment]
    for template in scope.templates:
        for name in template.info.secrets:
            value_of(name)
        headers = template.header_values(template.context(no_page, params=params))
        account = template.auth_values(template.context(no_page, params=params))
        if template.keys.statuses:
            session.statuses[template.name] = template.pattern, template.keys.statuses
        for site in sites_of.get(template.name, ()):
            over_http = template.name in session.grants.over_http.get(site, ())
            for realm in (https_realm(site), site) if over_http else (https_realm(site),):
                if headers:
                    session.site_headers.setdefault(realm, {}).update(headers)
                if account:
                    session.site_accounts[realm] = Account(account[0], account[1])
                if template.info.secrets:
                    session.site_secrets.setdefault(realm, set()).update(template.info.secrets)
    for site in {*sites, *settings.by_host}:
        apply_site_settings(session, settings, site)
    return session


def apply_site_settings(session: Session, settings: Settings, site: str) -> None:
    if own := settings.for_host(endpoint_of(f"http://{site}/")[0]) if settings.sites else None:
        if own.user_agent:
            for realm in (site, https_realm(site)):
                session.site_headers.setdefault(realm, {}).setdefault("user-agent", own.user_agent)
        if own.proxy is not None:
            session.site_proxies[site] = own.proxy
        if not own.verify_tls:
            session.unverified_sites.add(site)
