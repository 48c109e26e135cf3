"""The parts of a page that its markup calls something other than content."""

import re

from turbohtml import Element

from webjig_processors._content.class_words import ClassWords

NEVER_TEXT = (
    "script, style, template, noscript, noembed, noframes, iframe, object, svg, canvas, video, audio, "
    "button, select, textarea, input, label, datalist"
)


# These hold much text of their own, so their size does not show that they were named by mistake.
_OTHER_TEXTS = ClassWords(
    "comments? commentlist comentarios? commentaires? kommentare? disqus respond replies related(?:posts)? "
    "recommend(?:ed|ations?)? recirc(?:ulation)? outbrain taboola trending popular most-(?:read|viewed) "
    "more-(?:stories|from|articles|news) read-next up-next cookies? consent gdpr footer"
)
_UNSEEN_WORDS = "sr-only visually-?hidden screen-reader(?:-text)?"
FOR_SCREEN_READERS = ClassWords(_UNSEEN_WORDS)
_PAGE_PARTS = ClassWords(
    "ads? advert(?:s|isement|ising)? adsense dfp sponsor(?:ed)? promos? banner sidebar side-bar rail widget "
    "nav navbar navigation menu breadcrumbs? pagination pager toolbar masthead share sharing sharedaddy "
    "shares social follow newsletters? subscribe subscription signup sign-up login paywall modal popup "
    "tags topics byline author bio dateline timestamp meta metadata print toc editsection "
    f"{_UNSEEN_WORDS} skip noprint nocontent copyright disclaimer cta "
    "read-?more read-also see-also teasers? rating"
)
_MEDIA_PARTS = ClassWords("captions? credits? gallery slideshow carousel slider player cutline")
_EMBEDS = re.compile("^(?!.*share).*(?:twitter|tweet|instagram|embed)", re.S)
_ROLES = frozenset({"navigation", "banner", "complementary", "contentinfo", "dialog", "search", "menu"})


def holds_other_texts(element: Element) -> bool:
    """Whether it is for comments, other articles, other products or legal notices."""
    return element.tag == "footer" or element.attr("itemprop") == "comment" or _OTHER_TEXTS.describe(element)


def is_page_part(element: Element) -> bool:
    """Whether it is for navigation, advertising, sharing or facts about the article."""
    if element.tag in ("nav", "aside", "dialog", "form") or element.attr("role") in _ROLES:
        return True
    return _PAGE_PARTS.describe(element) and not _EMBEDS.search(element.attr("class") or "")


def is_caption(element: Element) -> bool:
    if element.tag == "figure":
        return element.select_one("table, pre, blockquote, ul, ol") is None
    return element.tag == "figcaption" or _MEDIA_PARTS.describe(element)
