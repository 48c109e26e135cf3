"""What came with the page: its status, its headers and its cookies."""

from webjig.plugin import Context, function


@function(examples={"http_status()": 200})
def http_status(context: Context) -> int:
    """The status of the page's response. The template's `statuses` says which error pages a script sees."""
    return context.page.status


@function(examples={"header('X-Total-Count')": None})
def header(context: Context, name: str) -> str | None:
    """A header of the page's response, by its name in any case; or null. Repeated lines are joined by commas.

    `regex('<([^>]*)>; *rel="next"', header('Link'))` gives the next page of many APIs.
    """
    value = context.page.headers.get(name.lower())
    if value is None or value.isascii():
        return value
    sent = value.encode(errors="surrogateescape")
    try:
        return sent.decode()
    except UnicodeDecodeError:
        return sent.decode("latin-1")


@function(examples={"cookie('XSRF-TOKEN')": None})
def cookie(context: Context, name: str) -> str | None:
    """The value of one of this page's cookies, as the site wrote it, or null.

    It may need `urldecode`. Cookies are not archived, so in a replay or a sample it gives null.
    """
    pairs = (pair.partition("=") for pair in context.page.cookies.split("; "))
    return next((value for key, sign, value in pairs if key == name and sign), None)
