"""The `follow` step for a link to a list's next page."""

from turbohtml import Element

from webjig.authoring.learn.fields.selectors import Query, queries_for, xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.json_pagination import NEXT_PAGE
from webjig.page.pagination import find_next_page
from webjig.page.urls import fetchable


def next_link_source(link: Element, trial: TrialPage) -> Spec:
    """next_page() if it finds that link, since it also knows where a list ends. Else a selector."""
    found, href = find_next_page(trial.page), link.attr("href")
    if found and (found.link is link or found.url == fetchable(trial.page.resolve(href or ""))):
        return {"url": NEXT_PAGE}
    queries = [query for query in queries_for(link, None) if query[0] < 5]
    queries = [(cost - 2 * ("next" in str(query).lower()), query) for cost, query in queries]
    for test, text in (("normalize-space()", " ".join(link.text.split())), ("@title", link.attr("title"))):
        if text and not text.isdecimal() and (literal := xpath_literal(text)):
            queries.append((2.5, {"xpath": f"//a[{test}={literal}]"}))

    def fault(query: Query) -> float:
        targets = {each.attr("href") for each in trial.select(query[1]) if isinstance(each, Element)}
        return (
            query[0]
            + 20 * (href not in targets)
            + 4 * (len(targets) > 1) * (not link.text.strip().isdecimal())
        )

    return min([*queries, (6.0, {"css": link.css_path()})], key=fault)[1]
