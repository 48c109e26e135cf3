"""All that a plug-in needs to import. docs/plugins.md shows each in use."""

from webjig.crawl import chains
from webjig.crawl.chains import Job
from webjig.crawl.hooks import Candidate, filter_url, rank_url, url_taken
from webjig.errors import RecordError, StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.frontier.queues import queue_policy
from webjig.frontier.seen import SeenFilter, Verdict
from webjig.language.compiler import Compiler
from webjig.language.context import Action, Context, Emitted
from webjig.language.function import CssQuery, JmesPathQuery, Regex, XPathQuery, function
from webjig.language.models import Image, Model, Text, Url, Volatile
from webjig.language.output import Link, Output
from webjig.language.processor import RecordProcessor
from webjig.language.request import Request
from webjig.language.step import Step
from webjig.page.page import Page

__all__ = [
    "Action",
    "Candidate",
    "Compiler",
    "Context",
    "CssQuery",
    "Emitted",
    "FetchError",
    "Image",
    "JmesPathQuery",
    "Job",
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
