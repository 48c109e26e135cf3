"""What a plug-in imports. See docs/how-to/plugins.md."""

from webjig.crawl.commit.hooks import Candidate, filter_url, rank_url, url_taken
from webjig.crawl.pipeline import chains
from webjig.crawl.pipeline.context import PageContext as Job
from webjig.errors import LimitError, RecordError, StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.frontier.queues import queue_policy
from webjig.frontier.seen import SeenFilter, Verdict
from webjig.language.plugins.function import CssQuery, JmesPathQuery, Regex, XPathQuery, function
from webjig.language.plugins.processor import RecordProcessor
from webjig.language.plugins.step import ElementStep, Step
from webjig.language.records.models import Image, Model, Text, Url, Volatile
from webjig.language.runtime.context import Action, Context, Emitted
from webjig.language.runtime.output import Link, Output
from webjig.language.runtime.request import Request
from webjig.language.template.step_compiler import Compiler
from webjig.page.page import Page

__all__ = [
    "Action",
    "Candidate",
    "Compiler",
    "Context",
    "CssQuery",
    "ElementStep",
    "Emitted",
    "FetchError",
    "Image",
    "JmesPathQuery",
    "Job",
    "LimitError",
    "Link",
    "Model",
    "Output",
    "Page",
    "RecordError",
    "RecordProcessor",
    "Refused",
    "Regex",
    "Request",
    "SeenFilter",
    "Step",
    "StepError",
    "Text",
    "Url",
    "Verdict",
    "Volatile",
    "XPathQuery",
    "chains",
    "filter_url",
    "function",
    "queue_policy",
    "rank_url",
    "url_taken",
]
