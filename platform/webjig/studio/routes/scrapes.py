"""From a URL to records in one request."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from webjig.manager.scrape import Scraped
from webjig.studio.context import Here, Text

router = APIRouter(tags=["authoring"])


class ScrapeRequest(BaseModel):
    url: Text
    details: bool = Field(False, description="Add what each item's own page shows.")
    save: Text | None = Field(None, description="Store the template under this name.")
    max_pages: int = Field(20, ge=1, le=1000, description="For a longer list, save the template and crawl.")
    delay: float | None = Field(None, ge=0, le=60)


@router.post("/scrapes")
def scrape(studio: Here, asked: ScrapeRequest) -> Scraped:
    """Learns a template from the page with no example, crawls its list, and answers when that is done."""
    options = asked.model_dump(exclude={"url"})
    return studio.manager.scrape(asked.url, **options)
