"""Templates, their revisions and samples; sets and models."""

import json
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from webjig.authoring.reference.json_schema import template_schema
from webjig.authoring.trial.samples import SampleResult
from webjig.errors import TemplateError, UsageError
from webjig.language.parsing.json_comments import with_comments_of
from webjig.manager.catalog import ModelSource
from webjig.manager.templates import Added, Listed, RemovedTemplate
from webjig.store.definitions.templates import Revision
from webjig.studio.context import Body, Done, Here, Name, Number, Text, object_of

router = APIRouter(tags=["templates"])


def text_of_body(body: Body) -> str:
    return body if isinstance(body, str) else json.dumps(body, indent=2)


class SaveRequest(BaseModel):
    templates: list[Body] = Field(min_length=1, description="All are stored, or none.")
    over: dict[Text, Number] = Field(
        description="The revision that each was made from, by name; 0 if it is new."
    )
    accept: bool = Field(False, description="Store them although their samples' records change.")
    renames: dict[Text, Text] = Field({}, description="The new name of each stored template that gets one.")


class Rollback(BaseModel):
    to: Number
    over: Number
    accept: bool = False


@dataclass(frozen=True)
class Difference:
    lines: list[str]  # a unified diff


@router.get("/templates")
def list_templates(studio: Here) -> list[Listed]:
    return studio.manager.templates.list()


@router.post("/templates")
def save_templates(studio: Here, saving: SaveRequest) -> list[Added]:
    """Answers 409 if someone else has saved one meanwhile, or if samples would change."""
    texts = map(text_of_body, saving.templates)
    return studio.manager.templates.save(
        *texts, over=saving.over, renames=saving.renames, accept=saving.accept
    )


@router.get("/removed-templates")
def list_removed_templates(studio: Here) -> list[RemovedTemplate]:
    """To restore one, roll it back to its last revision, over 0."""
    return studio.manager.templates.removed()


@router.get("/templates/{name:path}")
def get_template(studio: Here, name: Name, revision: Number | None = None) -> Revision:
    return studio.manager.templates.get(name, revision)


@router.delete("/templates/{name:path}")
def remove_template(studio: Here, name: Name) -> Done:
    studio.manager.templates.remove(name)
    return Done(f"Removed {name}. Its revisions and records stay.")


@router.get("/revisions/{name:path}")
def list_revisions(studio: Here, name: Name) -> list[Revision]:
    return studio.manager.templates.history(name)


@router.post("/revisions/{name:path}")
def roll_back(studio: Here, name: Name, rollback: Rollback) -> list[Added]:
    """The template stays in its present sets."""
    return [studio.manager.templates.rollback(name, rollback.to, accept=rollback.accept, over=rollback.over)]


@router.get("/differences/{name:path}")
def compare_revisions(studio: Here, name: Name, old: Number, new: Number) -> Difference:
    def lines(number: int) -> list[str]:
        revision = studio.manager.templates.get(name, number)
        try:
            return with_comments_of(revision.body, revision.data()).splitlines()
        except TemplateError:
            return revision.body.splitlines()

    return Difference(list(unified_diff(lines(old), lines(new), lineterm="", n=6))[2:])


@router.get("/samples/{name:path}")
def test_samples(studio: Here, name: Name) -> list[SampleResult]:
    """Runs the template on its samples."""
    return [result for result in studio.manager.templates.test(name) if result.template == name]


@router.delete("/samples/{name:path}")
def forget_sample(studio: Here, name: Name, url: Text) -> Done:
    if not url or not studio.manager.templates.forget_samples(name, url):
        raise UsageError(f"{name} has no such sample")
    return Done("Removed the sample.")


@router.get("/schema")
def get_schema() -> dict[str, Any]:
    """The JSON Schema of a template."""
    return template_schema()


class Members(BaseModel):
    templates: list[Text]
    over: list[Text] | None = Field(None, description="Its members when editing began; [] for a new set.")


@router.get("/sets")
def list_sets(studio: Here) -> dict[str, list[str]]:
    return studio.manager.templates.sets()


@router.put("/sets/{name:path}")
def define_set(studio: Here, name: Name, members: Members) -> list[Added]:
    return studio.manager.templates.define_set(name, members.templates, over=members.over)


class ModelBody(BaseModel):
    model: Body


class ModelEdit(ModelBody):
    over: str | None = Field(description="Its text when editing began; null for a new model.")


@router.get("/models")
def list_models(studio: Here) -> list[dict[str, Any]]:
    return studio.manager.models.list()


@router.post("/models")
def save_model(studio: Here, given: ModelBody) -> Done:
    return Done(f"Saved the model {studio.manager.models.add(object_of(given.model))[0]}.")


@router.put("/models")
def edit_model(studio: Here, edit: ModelEdit) -> ModelSource:
    """Answers 409 if that would replace another model, or someone else's edit."""
    return studio.manager.models.save(text_of_body(edit.model), edit.over)


@router.get("/models/{name:path}")
def get_model(studio: Here, name: Name) -> ModelSource:
    return studio.manager.models.get(name)


@router.delete("/models/{name:path}")
def remove_model(studio: Here, name: Name) -> Done:
    studio.manager.models.remove(name)
    return Done(f"Removed the model {name}.")
