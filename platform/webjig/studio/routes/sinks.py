"""Sinks: the Solr cores and queues that get the records."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict

from webjig.manager.sinks import Refusal, SinkStatus
from webjig.sinks.delivery import SinkReport
from webjig.studio.context import Done, Here, Number, Text

router = APIRouter(tags=["service"])
PATIENCE_SECONDS = 5  # with a sink that takes nothing, since someone waits for the answer


class SinkRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    url: Text
    templates: list[Text] = []
    models: list[Text] = []
    gone: Literal["mark", "delete"] | None = None


@router.get("/sinks")
def list_sinks(studio: Here) -> list[SinkStatus]:
    return studio.manager.sinks.list()


@router.post("/sinks")
def add_sink(studio: Here, sink: SinkRequest) -> SinkStatus:
    """It gets past and future records."""
    return studio.manager.sinks.add(**sink.model_dump())


@router.delete("/sinks/{number}")
def remove_sink(studio: Here, number: Number) -> Done:
    studio.manager.sinks.remove(number)
    return Done(f"Removed sink {number}.")


@router.post("/sinks/{number}/deliver")
def deliver_to_sink(studio: Here, number: Number) -> SinkReport:
    """Sends it what it has not had yet, and what it has refused."""
    return studio.manager.sinks.deliver(number, refused=True, wait=PATIENCE_SECONDS)[0]


@router.post("/sinks/{number}/init")
def init_solr(studio: Here, number: Number) -> Done:
    """Creates its Solr core or collection, and declares the models' fields."""
    sinks = studio.manager.sinks
    return Done("\n".join(sinks.init_solr(studio.backend.sink_url(number))) or "The core was ready already.")


@router.get("/sinks/{number}/refused")
def list_refused(
    studio: Here, number: Number, limit: Annotated[int, Query(ge=1, le=1000)] = 50, offset: Number = 0
) -> list[Refusal]:
    return list(islice(studio.manager.sinks.refused(number), offset, offset + limit))
