"""Whether a change is the site's doing, or that of an edit to a template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from webjig.errors import WebjigError
from webjig.language.runtime.output import Record
from webjig.language.template.compiled import Template
from webjig.language.template.fields import edited_fields, edits_links
from webjig.store.database import Connection
from webjig.store.definitions import templates
from webjig.store.results.change_log import SITE, TEMPLATE
from webjig.store.results.changes import changed_fields


@dataclass
class Edits:
    """How a run's templates differ from those of its series' last pass."""

    fields: dict[str, set[str]] = field(default_factory=dict)  # of each edited template
    affect_links: bool = False

    @classmethod
    def since(cls, connection: Connection, earlier: Mapping[str, int], now: Sequence[Template]) -> "Edits":
        edits = cls(affect_links=bool(earlier) and earlier.keys() != {template.name for template in now})
        for template in now:
            if (number := earlier.get(template.name, template.revision)) != template.revision:
                try:
                    old = templates.revision_of(connection, template.name, number).body
                    edits.fields[template.name] = edited_fields(old, template.body)
                    edits.affect_links |= edits_links(old, template.body)
                except WebjigError:
                    edits.fields[template.name] = set(template.info.fields)
        return edits


@dataclass
class PageCauses:
    """What one page's read tells of causes."""

    edits: Edits
    is_first_read: bool = False
    is_same_response: bool = False  # as last time, so that only the templates can have changed
    new_templates: frozenset[str] = frozenset()  # that did not run on it last time
    # What the earlier revisions of its templates make of today's response, by template and id.
    by_earlier: Mapping[str, Mapping[str, Record]] = field(default_factory=dict)

    def of_record(self, old: Record | None, new: Record, template: Template | None) -> str:
        """`old` is None for a record that is new, or back."""
        earlier = self.by_earlier.get(new.template)
        if self.is_same_response or (new.template in self.new_templates and self.edits.affect_links):
            return TEMPLATE
        if old is None:
            is_edit = (
                self.edits.affect_links
                if self.is_first_read
                else earlier is not None and new.id not in earlier
            )
            return TEMPLATE if is_edit else SITE
        before = msgspec.json.decode(old.fields)
        changed = set(changed_fields(before, msgspec.json.decode(new.fields)))
        changed -= template.record_pipeline.volatile if template else set()
        edited = set().union(*self.edits.fields.values())
        if earlier and new.id in earlier:
            changed &= changed_fields(before, msgspec.json.decode(earlier[new.id].fields)).keys()
            # This leaves the edited fields of the lists that carry to it.
            edited -= template.info.fields.keys() if template else set()
        return SITE if changed - edited else TEMPLATE

    def of_missing(self, template: str, record_id: str, has_run: bool) -> str:
        is_edit = record_id in self.by_earlier.get(template, ()) or (
            not has_run and template in self.edits.fields
        )
        return TEMPLATE if self.is_same_response or is_edit else SITE
