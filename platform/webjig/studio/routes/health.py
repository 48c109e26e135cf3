"""The health of templates, and their repairs."""

from fastapi import APIRouter

from webjig.authoring.repair.proposal import Repair
from webjig.manager.health import TemplateHealth
from webjig.studio.context import Done, Here, Name

router = APIRouter(tags=["records"])


@router.get("/health")
def list_health(studio: Here) -> list[TemplateHealth]:
    """As of the latest pass over each site."""
    return studio.manager.health.list()


@router.get("/health/{name:path}")
def health_history(studio: Here, name: Name) -> list[TemplateHealth]:
    """The latest first."""
    return studio.manager.health.history(name)


@router.post("/health/{name:path}")
def accept_health(studio: Here, name: Name) -> Done:
    """Takes the last pass as right, and stores the changes that it held."""
    return Done(
        f"Accepted the last pass of {name}."
        if studio.manager.health.accept(name)
        else f"{name} is not broken."
    )


@router.post("/repairs/{name:path}")
def propose_repair(studio: Here, name: Name) -> Repair:
    """Stores nothing. To accept the proposal, save its template over its revision."""
    return studio.manager.repair_template(name)
