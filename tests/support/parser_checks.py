"""What must hold of each parser for any input. The tests try seeded inputs, and bench/fuzz/ searches for longer."""

import gzip
import json
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from markdown_it import MarkdownIt

from webjig.crawl.run.seed_files import read_seeds
from webjig.errors import StepError, UsageError
from webjig.fetch.contract import FetchError
from webjig.fetch.cookies import CookieJar, as_sent, parse_cookie
from webjig.fetch.credentials import Account
from webjig.fetch.http.authentication import Authenticator
from webjig.fetch.http.decompression import decompress
from webjig.fetch.http.lenient_parser import normalized
from webjig.fetch.response_headers import combined
from webjig.language.parsing.files import decode_text, parse_json
from webjig.language.parsing.lookup_files import read_pairs
from webjig.language.runtime.context import Context
from webjig.page.documents.paragraphs import Line, paragraphs_by_page
from webjig.page.markdown import markdown_of
from webjig.page.page import Page
from webjig.page.sitemaps import listed_by
from webjig.sinks.search.query import parse_query
from webjig_processors.functions.content import article, page_type, product
from webjig_processors.functions.listing import current_price, next_page
from webjig_processors.functions.table import table

URL = "https://shop.example/list?page=2"
CHECKS = {}  # by name: a function of bytes, and inputs to start from
_MARKDOWN = MarkdownIt("commonmark").enable("table")


def check(*samples):
    def register(function):
        CHECKS[function.__name__] = function, [s if isinstance(s, bytes) else s.encode() for s in samples]
        return function

    return register


def context_on(content, content_type="text/html; charset=utf-8"):
    return Context(SimpleNamespace(page=Page(URL, content, {"content-type": content_type})))


@contextmanager
def file_with(content):
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.write(content)
        file.flush()
        yield Path(file.name)


@check('Prices\n\nname;price\n"Kettle; ""big""";1,50\nMug;2\n', "sep=|\r\na|b\r\n1|2\r\n", "a\tb\n1\t2\n")
def csv_response(data):
    with suppress(StepError):
        assert len({tuple(row) for row in table(context_on(data, "text/csv"))}) <= 1


@check(
    "/**/ typeof f === 'function' && f({\"a\": [1, 2e3]});",
    ")]}',\n[1]",
    'try { a.b["c"]([1]) } catch (e) {}',
)
def json_response(data):
    with suppress(StepError):
        json.dumps(context_on(data, "application/json").page.data, allow_nan=False)


@check(
    '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xml:base="/a/">'
    '<entry xml:base="b/"><link href="c"/><title>A &amp; B&nbsp;<![CDATA[<]]></title></entry></feed>',
    "<urlset><url><loc>https://shop.example/a</loc><lastmod>2024-03-05</lastmod></url></urlset>",
)
def xml_response(data):
    with suppress(StepError):
        assert all(url for url, _ in listed_by(context_on(data, "application/xml").page) or ())


@check(
    "<h1>A *b*</h1><p><b>c</b><i>_d</i><br><a href='/e f'>[g]</a> <code>`</code>&lt;script&gt;<img src=h alt=i>",
    "<ol start=3><li>a<ul><li>b</ul></ol><blockquote><pre>```</pre></blockquote><dl><dt>c<dd>d</dl>",
    "<table><tr><th colspan=2>a|b<tr><td rowspan=2>c<td><a href='javascript:x'>d</a><tr><td>e</table>",
)
def markdown(data):
    page = context_on(data).page
    shown = _MARKDOWN.render(markdown_of(page.tree.root, page.resolve))
    assert "<script" not in shown and 'href="javascript:' not in shown


@check(
    '<nav class="pager"><a href="?page=1">1</a> <b>2</b> <a href="?page=3">3</a> <a rel=next href="/p/3">Next ›</a>',
    '{"links": {"next": "/list?page=3"}, "items": []}',
)
def pagination(data):
    with suppress(StepError):
        found = next_page(context_on(data, "application/json" if data.startswith(b"{") else "text/html"))
        assert found is None or (found.startswith(("http://", "https://")) and found != URL)


@check(
    '<script type="application/ld+json">{"@type": "Product", "name": "Kettle", "sku": "K-1", "brand": {"name": "A"},'
    ' "offers": [{"price": "24.50", "priceCurrency": "USD", "availability": "InStock"}]}</script>'
    "<h1>Kettle</h1><p class=price><del>$30</del> <ins>$24.50</ins> Save $5.50</p><button>Add to cart</button>",
    '<meta property="og:type" content="article"><meta property="article:published_time" content="2024-03-05">'
    '<div itemscope itemtype="http://schema.org/Article"><h1 itemprop=headline>Harbour</h1><p class=byline>By Ann Lee'
    "<p>The harbour reopened on Monday, after a week of storms that kept all of the boats at their moorings.</div>",
    "<h1>Rust</h1><div class=post><a class=author href=/u/1>Ann</a><time>2024</time><div class=post-body><p>My kettle"
    " has rust on its lid, and nothing gets it off.</div><footer>Reply</footer></div><div class=post>"
    "<a class=author href=/u/2>Bob</a><div class=post-body><p>Try vinegar, and leave it overnight.</div></div>",
    "<h1>Rust</h1><div class=question><div class=text><p>My kettle has rust on its lid, and nothing gets it off.</div>"
    "<a class=user href=/users/1>Ann</a></div>",
    '<html lang=en><meta itemprop=price content="3.499"><h1>Diesel</h1><p class=price>$3.499</p><button>Add to cart',
)
def content(data):
    context = context_on(data)
    with suppress(StepError):
        found = [article(context), product(context), page_type(context), current_price(context, "body")]
        json.dumps(found, allow_nan=False)


@check(
    "<table><form id=a><tr><td><input name=b></form><select form=a></select><button></table><textarea>",
    "<table><form><tr><input name=a</form><select><form><tr><input><textarea>",
)
def form_owners(data):
    assert all(form is None or form.tag == "form" for form in context_on(data).page.form_owners.values())


@check(
    b"\x18\x10\xf0Report\n\x0b\x10\xc0The harbour re-\n\x0b\x10\xb4opened.\f\x0b\x20\xc0- Boats\n\x08\x80\x042"
)
def pdf_paragraphs(data):
    """A line of the input is a font size, a left edge and a baseline, one byte each, and then its text."""
    pages = [
        [
            Line(text, row[1], row[1] + 5 * len(text), row[2], row[0] or 1, is_bold=row[0] % 2 == 0)
            for row in page.split(b"\n")
            if (text := " ".join(row[3:].decode(errors="ignore").split()))
        ]
        for page in data.split(b"\f")
    ]
    if any(pages):  # a file with no text is refused earlier
        assert [bool(found) for found in paragraphs_by_page(pages)] == [bool(lines) for lines in pages]


@check("HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=a, */*\r\n b\nContent-Length: 5, 5")
def response_head(data):
    data += b"\r\n\r\n"
    head = normalized(data)
    assert head == data or (head.startswith(b"HTTP/1.") and head.index(b"\r\n\r\n") == len(head) - 4)
    combined(line.partition(":")[::2] for line in head.decode("latin-1").splitlines())


@check(
    b"gzip\n" + gzip.compress(b"a" * 900, mtime=0),
    b"br, deflate\nplain",
    b"zstd\n\x28\xb5\x2f\xfd\x20\x01\x09\0\0a",
)
def compressed_body(data):
    coding, _, body = data.partition(b"\n")
    with suppress(FetchError):
        assert len(decompress(body, coding.decode("latin-1"), 10_000)) <= max(10_000, len(body))


@check(
    "a=b; Domain=.shop.example; Path=/; Max-Age=60; Secure",
    "__Host-a=é; Expires=Wed, 21 Oct 2099 07:28:00 GMT",
)
def cookie(data):
    jar = CookieJar()
    if found := parse_cookie(data.decode(errors="surrogateescape"), URL):
        jar.set(found)
    assert not {*b"\r\n\0"} & {*as_sent(jar.header(URL))}
    assert jar.header("https://other.example/") == ""


@check(
    'Basic realm="a", Digest realm="b\\"", nonce=c, qop="auth,auth-int", algorithm=SHA-256-sess, opaque=""'
)
def auth_challenge(data):
    authenticator = Authenticator()
    if authenticator.accepts(URL, data.decode(errors="surrogateescape"), None):
        assert authenticator.authorization(Account("me", "pw"), "GET", URL, None).startswith(
            ("Basic ", "Digest ")
        )


@check('title:("red chair" OR cha*) -price:[10 TO *} town:="New York" size:>=1e3 a\\ b:c', "NOT (a AND *:*)")
def search_query(data):
    with suppress(UsageError):
        assert parse_query(data.decode(errors="surrogateescape")) is not None


@check('// a\n{"name": "a#\\u00e9", /* b */ "script": [1.5e3, null,],}')
def template_file(data):
    with suppress(UsageError):
        json.dumps(parse_json(decode_text(data)), allow_nan=False)


@check(
    "# a\nhttps://a.example/?p=[1-3],4 # b\n",
    'Sites\nname;URL;priority\n"A";https://a.example/;HIGH\n',
    "name;url\nhttps://a.example/;\n",
)
def seed_file(data):
    with file_with(data) as path, suppress(UsageError):
        assert list(read_seeds(path))


@check('Categories\nid,name\n1.0,"Pots, pans"\n2,Cups\n', "sep=;\nname;code;note\na;b;c\n")
def lookup_file(data):
    with file_with(data) as path, suppress(UsageError):
        assert all(name and value for name, value in read_pairs(path).items())
