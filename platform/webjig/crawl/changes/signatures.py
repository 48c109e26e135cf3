"""Signatures tell whether what an earlier pass made of a page is what this one would make of it."""

from collections.abc import Sequence
from functools import cached_property

from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import WorkerConfig, signature
from webjig.frontier.scope import Scope
from webjig.language.template.compiled import Template
from webjig.language.template.fields import page_definition, reads_params
from webjig.page.urls import site_of


def variant_of(template: Template, params: dict[str, str]) -> str:
    """A digest of the parameters if the template's script reads them, or else nothing."""
    return signature(params).hex() if params and reads_params(template.body) else ""


class Signatures:
    """A page's signature covers its own templates and its site's link rules, so that no other edit affects it."""

    def __init__(self, config: WorkerConfig, scope: Scope, settings: Settings) -> None:
        self._config, self._scope, self._settings = config, scope, settings
        self._definitions: dict[str, str] = {}
        self._variants: dict[str, str] = {}
        self._of_pages: dict[tuple[object, ...], bytes] = {}

    def variant(self, template: Template) -> str:
        if template.name not in self._variants:
            self._variants[template.name] = variant_of(template, self._config.params)
        return self._variants[template.name]

    def definition(self, template: Template) -> str:
        if template.name not in self._definitions:
            model, lookups = template.record_pipeline.model, self._config.bundle.lookups
            parts = model and model.to_json(), [lookups[name] for name in sorted(template.info.lookups)]
            own = signature(page_definition(template.body), parts, self.variant(template))
            self._definitions[template.name] = own.hex()
        return self._definitions[template.name]

    def of_page(self, url: str, matching: Sequence[Template]) -> bytes:
        owners = self._scope.owners(url)
        key = (site_of(url) if owners else "", *(template.name for template in matching))
        if key not in self._of_pages:
            settings = self._settings
            self._of_pages[key] = signature(
                [self.definition(template) for template in matching],
                [_link_rules(template) for template in (*owners, *self._everywhere)],
                [
                    template.body.get("seeds") for template in owners
                ],  # they name the sites that links may go to
                (
                    settings.nofollow,
                    settings.dropped_parameters,
                    settings.archive,
                    self._config.plugin_digest,
                ),
            )
        return self._of_pages[key]

    def of_once(self, matching: Sequence[Template]) -> bytes:
        """Empty unless all the templates that match a page want it fetched only once."""
        if not matching or not all(template.keys.once for template in matching):
            return b""
        return signature([self.definition(template) for template in matching], self._settings.archive)

    def of_once_in_0_1(self, matching: Sequence[Template]) -> bytes:
        """As 0.1.0 stored it, so that an upgrade does not fetch those pages again."""
        return signature(self._shared_in_0_1, [signature(template.body).hex() for template in matching])

    @cached_property
    def _shared_in_0_1(self) -> str:
        bundle = self._config.bundle
        return signature(bundle.models, bundle.lookups, self._config.params, self._settings.archive).hex()

    @cached_property
    def _everywhere(self) -> list[Template]:
        return [template for template in self._scope.templates if template.allow or not template.seeds]


def _link_rules(template: Template) -> list[object]:
    keys = ("url_pattern", "allow", "deny", "fetch", "login", "headers", "auth", "blocked")
    return [template.links, *(template.body.get(key) for key in keys)]
