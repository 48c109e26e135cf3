"""Telling a page's controls from its values: the pager, "load more", an overlay's buttons and signing in."""

import re

from turbohtml import Element, Text

from webjig.authoring.learn.fields.selectors import queries_for, xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.markup import contains, elements_above, names_of
from webjig.page.page import Page
from webjig.page.pagination import find_next_page
from webjig.page.pagination.numbers import page_step
from webjig.page.pagination.words import says_more, says_next
from webjig.page.text import text_of
from webjig.page.urls import crawlable

CONTROLS = "a, button, [role=button], [onclick], input[type=button], input[type=submit]"
PASSWORD = "input[type=password]"
_PAGER_TEXT = re.compile(
    r"(?i)\W*(?:(?:pages?|seite|p[aá]gina|of|von|de|sur|\d{1,6}|prev(?:ious)?|next|first|last|newer|older|back"
    r"|zurück|weiter|précédent|suivant|anterior|siguiente|current)\b\W*){0,6}"
)
_OVERLAY_NAMES = re.compile(r"cookie|consent|gdpr|onetrust|\bcmp|modal|overlay|pop-?up|dialog|interstitial")
_DISMISSING = re.compile(
    r"(?i)\W*(?:(?:i |alle?s? |tout )?(?:accept|agree|allow|reject|decline|got it|ok(?:ay)?\b|close|dismiss|no,? thanks"
    r"|not now|understand|akzeptieren|zustimmen|ablehnen|refuser|j.accepte|aceptar|accetta).*|[x×✕✖]?)"
)
_SIGN_IN = re.compile(
    r"(?i)\b(?:(?:sign|log)[-_ ]?(?:in|on)|anmelden|einloggen|connexion|se connecter|iniciar sesión|accedi)\b|登录"
)
_SIGN_OUT = re.compile(r"(?i)(?:sign|log)[-_ ]?(?:out|off)|abmelden|d[ée]connexion|cerrar sesión|退出")


def linked_url(element: Element, page: Page) -> str | None:
    """The other page that the link around the element leads to."""
    link, in_browser = element.closest("a[href]"), page.snapshot is not None
    url = crawlable(page.resolve(link.attr("href") or ""), in_browser) if link else None
    return url if url != crawlable(page.url, in_browser) else None


def is_next_control(control: Element, page: Page) -> bool:
    """Its address alone does not tell: the first entry of a table of contents is the next page too."""
    found = find_next_page(page)
    is_marked = says_next(control) or "next" in (control.attr("rel") or "").split()
    if url := linked_url(control, page):
        return found is not None and url == found.url and (is_marked or control is found.link)
    return is_marked


def pager_around(element: Element, page: Page) -> Element | None:
    """The row of page numbers that the element is in."""
    found, pager = find_next_page(page), None
    for holder in (element, *elements_above(element)[:4]):
        texts = [node.data.strip() for node in holder.descendants if isinstance(node, Text)]
        odd = sum(not _PAGER_TEXT.fullmatch(text) for text in texts)
        if len(texts) > 200 or odd > (holder is not element):
            break
        controls = holder.select(CONTROLS)
        is_named = bool(re.search(r"pag(?:er|ina|ing|es\b)", names_of(holder)))
        urls = filter(None, (linked_url(each, page) for each in controls))
        leads_on = any(page_step(page.url, url) is not None or (found and url == found.url) for url in urls)
        if controls and (is_named or (leads_on and not odd)):
            pager = holder
    return pager


def loads_more(control: Element) -> bool:
    words = f"{names_of(control)} {text_of(control)[:60]} {control.attr('value') or ''}".lower()
    return says_more(control) or bool(re.search(r"(?:load|show)[-_ ]?more", words))


def is_button_below(control: Element, last_item: Element) -> bool:
    """Whatever it says, a button just after a list is most likely there to load more."""
    if control.tag != "button" or control.closest("form"):
        return False
    for holder in (last_item, *elements_above(last_item)[:2]):
        later = (node for node in holder.next_siblings if isinstance(node, Element) and text_of(node))
        if following := next(later, None):
            return text_of(following) == text_of(control) and contains(following, control)
    return False


def overlay_around(element: Element) -> Element | None:
    """The outermost element around it that is marked as a dialog or a cookie banner, and is not the whole page."""
    marked = [
        each
        for each in elements_above(element)
        if not each.matches("html, body, main, :has(main)")
        and (each.matches("dialog, [role$=dialog], [aria-modal]") or _OVERLAY_NAMES.search(names_of(each)))
    ]
    return marked[-1] if marked else None


def dismisses_overlay(control: Element) -> bool:
    text = text_of(control) or control.attr("value") or ""
    is_about_cookies = any("cookie" in each.text[:600].lower() for each in elements_above(control)[:2])
    if overlay_around(control):
        return control.tag != "a" or bool(_DISMISSING.fullmatch(text))
    return is_about_cookies and bool(text and _DISMISSING.fullmatch(text))


def says_sign_in(control: Element) -> bool:
    text = text_of(control) or control.attr("aria-label") or ""
    return len(text) < 30 and bool(_SIGN_IN.search(text))


def is_in_login_form(element: Element) -> bool:
    form = element.closest("form")
    is_field = element.closest("input, button, label") is not None
    return element.matches(PASSWORD) or bool(is_field and form and form.select_one(PASSWORD))


def sign_out_control(page: Page) -> Element | None:
    controls = page.tree.select("a[href], form[action], button") if page.kind == "html" else []
    words = ((each, each.attr("href") or each.attr("action") or "", text_of(each)) for each in controls)
    return next(
        (each for each, url, text in words if len(text) < 30 and _SIGN_OUT.search(f"{url} {text}")), None
    )


def control_selector(control: Element, trial: TrialPage, css_only: bool = False) -> Spec:
    """The most lasting selector that matches just this element."""
    queries = list(queries_for(control, None))
    text = " ".join(control.text.split())
    if 0 < len(text) < 40 and not re.search(r"\d", text) and (literal := xpath_literal(text)):
        queries.append((2.5, {"xpath": f"//{control.tag}[normalize-space()={literal}]"}))
    ranked = (
        query for _, query in sorted(queries, key=lambda pair: pair[0]) if "css" in query or not css_only
    )
    return next((query for query in ranked if trial.select(query) == [control]), {"css": control.css_path()})
