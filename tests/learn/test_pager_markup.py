"""Pagers as blogs, forums and shops write them."""

import pytest

from webjig.page.page import Page
from webjig.page.pagination import find_next_page


def options(current, value):
    return "".join(f'<option value="{value(n)}"{" selected" * (n == current)}>{n}' for n in (1, 2, 3))


# name: (the page's path, its markup, the next page's path)
DIRECTIONS = {
    "older, though its class says previous": (
        "/blog/page/4/",
        '<p class=nav-previous><a href="../5/">← Older posts</a><p class=nav-next><a href="../3/">Newer posts →</a>',
        "/blog/page/5/",
    ),
    "newer, where the oldest comes first": (
        "/log?page=2",
        '<p class=pager><a href="?page=1">Older</a> <a href="?page=3">Newer</a>',
        "/log?page=3",
    ),
    "previous, meaning earlier in time": (
        "/",
        '<nav class=pagination><a href="/page2/">Previous</a>',
        "/page2/",
    ),
    "previous and next the other way round": (
        "/page/2/",
        '<p class=navigation><a href="/page/3/">« Previous Page</a> <a href="/">Next Page »</a>',
        "/page/3/",
    ),
    "an arrow to the left": ("/", '<p class=pagination><a class=prev href="/page/2/">←</a>', "/page/2/"),
    "previous, on a page that does not show its number": (
        "/results",
        '<p class=pager><a href="?page=2">Previous</a> <b>3</b> <a href="?page=4">Next</a>',
        "/results?page=4",
    ),
    "previous, on the last page, which does not show its number": (
        "/results",
        '<p class=pager><a href="?page=2">Previous</a> <a href="?page=1">1</a> <a href="?page=2">2</a> <b>3</b>',
        None,
    ),
    "older, where the oldest page is the first": (
        "/index-5.html",
        '<a href="index-6.html" rel=prev>Newer posts</a> <a href="index-4.html" rel=next>Older posts</a>',
        "/index-4.html",
    ),
    "the end of such a blog": (
        "/index-1.html",
        '<p class=pager><a href="index-2.html" rel=prev>Newer posts</a>',
        None,
    ),
    "the end of a blog": ("/page/9/", '<p class=pager><a class=next href="/page/8/">Newer posts</a>', None),
    "Blogger, in any language": (
        "/",
        "<div id=blog-pager>"
        '<a class=blog-pager-older-link href="/search?updated-max=2016-03-18">Hen gofnodion a mwy</a>',
        "/search?updated-max=2016-03-18",
    ),
    "Blogger's older post": (
        "/2016/03/lamp.html",
        '<div id=blog-pager><a class=blog-pager-older-link href="/2016/02/vase.html">Older Post</a>',
        None,
    ),
    "older entries in Swedish": ("/", '<a href="/page/2/">← Äldre inlägg</a>', "/page/2/"),
    "older entries in French": ("/", '<a href="/page/2/">← Articles précédents</a>', "/page/2/"),
    "older entries in Spanish": ("/", '<a href="/page/2/">« Entradas anteriores</a>', "/page/2/"),
    "older entries in Japanese": ("/", '<a href="/page/2/">過去の投稿</a>', "/page/2/"),
    "LiveJournal": ("/?skip=10", '<a href="/?skip=20">Previous 10</a> <a href="/">Next 10</a>', "/?skip=20"),
    "counting down": (
        "/q?page=40",
        '<p class=pager><a href="?page=41">41</a> <b>40</b> <a href="?page=39">39</a> '
        '<a href="?page=38">38</a> <a href="?page=39">Next</a>',
        "/q?page=39",
    ),
}
MARKUP = {
    "a frame that is loaded on scrolling": (
        "/l",
        '<turbo-frame src="?page=2" loading=lazy></turbo-frame>',
        "/l?page=2",
    ),
    "a frame with something else": ("/l", '<turbo-frame src="/l/basket" loading=lazy></turbo-frame>', None),
    "a list that names its next page": (
        "/l",
        f'<ul data-next-url="?cursor=ab">{"<li>An item" * 40}</ul>',
        "/l?cursor=ab",
    ),
    "a button with its own attribute": (
        "/l",
        '<button data-load-more-url="?page=2">Load more</button>',
        "/l?page=2",
    ),
    "a custom element": ("/l", '<x-button href="?page=2">Next</x-button>', "/l?page=2"),
    "a form with a cursor": (
        "/l",
        "<form><input type=hidden name=after value=ab><button>Next</button></form>",
        "/l?after=ab",
    ),
    "a wiki's changes": (
        "/l?first=20",
        '<a href="?first=0">more recent</a> <a href="?first=40">less recent</a>',
        "/l?first=40",
    ),
    "older commits": ("/l", '<a href="?from=ab12">Older commits</a>', "/l?from=ab12"),
    "page numbers in Chinese": (
        "/l",
        '<p class=pager><b>第1页</b> <a href="/l/2">第2页</a> <a href="/l/3">第3页</a>',
        "/l/2",
    ),
    "parameters separated by semicolons": (
        "/f?c=3;start=20",
        '<p class=pager><a href="?c=3;start=0"><img></a> <a href="?c=3;start=40"><img></a>',
        "/f?c=3;start=40",
    ),
    "phpBB": (
        "/viewforum.php?f=2&start=25",
        '<div class=pagination><a href="?f=2">1</a>, <strong>2</strong>, <a href="?f=2&start=50">3</a></div>',
        "/viewforum.php?f=2&start=50",
    ),
    "SMF": (
        "/index.php?board=1.20",
        '<div class=pagelinks>Pages: <a href="?board=1.0">1</a> [<strong>2</strong>] <a href="?board=1.40">3</a></div>',
        "/index.php?board=1.40",
    ),
    "SMF's next topic": (
        "/index.php?topic=7.0",
        '<div class=nextlinks><a href="?topic=7.0;prev_next=next#new">next »</a></div>'
        '<div class=pagelinks>Pages: [<b>1</b>] <a href="?topic=7.15">2</a></div>',
        "/index.php?topic=7.15",
    ),
    "Discuz": (
        "/forum-2-1.html",
        '<div class=pg><strong>1</strong><a href="forum-2-2.html">2</a><a class=nxt href="forum-2-2.html">下一页</a>',
        "/forum-2-2.html",
    ),
    "Drupal, which counts from 0": (
        "/news?page=1",
        '<ul class=pager><li><a href="/news">1</a><li class=pager-current>2<li><a href="?page=2">3</a></ul>',
        "/news?page=2",
    ),
    "Bitrix": (
        "/c/?PAGEN_1=2",
        '<font class=text><a href="?PAGEN_1=1">Пред.</a> | <a href="?PAGEN_1=3">След.</a></font>',
        "/c/?PAGEN_1=3",
    ),
    "MediaWiki": (
        "/w?title=Special:AllPages",
        '<a href="/w?title=Special:AllPages&from=Oak">Next page (Oak stool)</a>',
        "/w?title=Special:AllPages&from=Oak",
    ),
    "Hacker News": ("/news", '<a class=morelink rel=next href="?p=2">More</a>', "/news?p=2"),
    "bare numbers in the path": (
        "/news/2",
        '<p><a href="/news/1">1</a> 2 <a href="/news/3">3</a> <a href="/news/4">4</a></p>',
        "/news/3",
    ),
    "numbers with an unknown parameter": (
        "/list.php?cat=3",
        '<td><b>1</b> <a href="?cat=3&s=2">2</a> <a href="?cat=3&s=3">3</a></td>',
        "/list.php?cat=3&s=2",
    ),
    "numbers in one text": (
        "/l?seite=2",
        '<p>Seite: <a href="?seite=1">1</a> | 2 | <a href="?seite=3">3</a></p>',
        "/l?seite=3",
    ),
    "numbers with leading zeros": (
        "/l",
        '<p class=pages><span class=current>01</span><a href="/l/2">02</a><a href="/l/3">03</a>',
        "/l/2",
    ),
    "numbers with words for screen readers": (
        "/l",
        "<ul class=pages><li class=current><span>You are reading page</span> <span>1</span>"
        '<li><a href="?p=2"><span>Go to page</span> 2</a></ul>',
        "/l?p=2",
    ),
    "ranges": (
        "/l?start=10",
        '<p><a href="?start=0">1-10</a> <b>11-20</b> <a href="?start=20">21-30</a> <a href="?start=30">31-34</a>',
        "/l?start=20",
    ),
    "the next ten pages": (
        "/l?start=10",
        '<p class=paging><a href="?start=0">1</a> <b>2</b> <a href="?start=20">3</a> <a href="?start=100">Next</a>',
        "/l?start=20",
    ),
    "the next ten pages, by number": (
        "/l?page=2",
        '<p class=paging><a href="?page=1">1</a> <b>2</b> <a href="?page=3">3</a> '
        '<a class=next href="?page=11">다음</a>',
        "/l?page=3",
    ),
    "two arrows with offsets": (
        "/l?offset=20",
        '<p class=pager><a href="?offset=900">»</a> <a href="?offset=40">»</a>',
        "/l?offset=40",
    ),
    "an arrow with no pager around it": (
        "/l?page=2",
        '<td>Page 2 of 9 <a href="?page=3">&gt;&gt;</a>',
        "/l?page=3",
    ),
    "an arrow after a count": ("/l/2", '<p>2 / 9 <a href="/l/3">&gt;</a></p>', "/l/3"),
    "an arrow that reads right to left": (
        "/l",
        '<html dir=rtl><p class=pager><a href="?page=2">‹</a>',
        "/l?page=2",
    ),
    "a picture named in German": ("/l", '<a href="?page=2"><img src="/i/pfeil_rechts.gif"></a>', "/l?page=2"),
    "a picture with an arrow as its text": (
        "/l",
        '<a href="?page=2"><img src="/i/7.gif" alt="&gt;"></a>',
        "/l?page=2",
    ),
    "a drawing with no name": (
        "/l?page=2",
        '<nav><a href="?page=1"><svg><path/></svg></a> <a href="?page=3"><svg><path/></svg></a></nav>',
        "/l?page=3",
    ),
    "a word in an unlisted language": (
        "/l",
        '<div class=pagination><a href="?page=2">Tudalen nesaf</a>',
        "/l?page=2",
    ),
    "a select of addresses": (
        "/l/2",
        f"<select onchange=go(this)>{options(2, '/l/{}'.format)}</select>",
        "/l/3",
    ),
    "a select on its last page": ("/l/3", f"<select>{options(3, '/l/{}'.format)}</select>", None),
    "a select in a form": (
        "/l?q=a",
        f"<form><input type=hidden name=q value=a><select name=page>{options(1, str)}</select></form>",
        "/l?q=a&page=2",
    ),
    "a select of quantities": ("/p", f"<form><select name=qty>{options(1, str)}</select></form>", None),
    "a form's button": (
        "/l?q=a",
        "<form><input type=hidden name=q value=a><button name=page value=2>Next</button></form>",
        "/l?q=a&page=2",
    ),
    "a form that posts": ("/l", "<form method=post><button name=page value=2>Next</button></form>", None),
    "a form's next step": (
        "/join",
        "<form action=/join2><input name=email><button>Next</button></form>",
        None,
    ),
    "an address passed to a function": (
        "/l",
        """<a href="#" onclick="setLocation('/l?p=2'); return false">Next</a>""",
        "/l?p=2",
    ),
    "an address in a script link": ("/l", """<a href="javascript:go('/l?page=2')">Next</a>""", "/l?page=2"),
    "more, of some thing": ("/", '<a href="/page/2/">More recipes</a>', "/page/2/"),
    "more, from a time": ("/log?y=ci", '<a href="?y=ci&b=2023-03-27">More ↓</a>', "/log?y=ci&b=2023-03-27"),
    "more of a filter's values": ("/l", '<a href="?expand=brand">More</a>', None),
    "more, in a phrase": ("/l", '<a href="?page=2">Load more news stories</a>', "/l?page=2"),
    "a tracking parameter": ("/l?page=2&sid=a", '<a href="?page=3&sid=b">Next</a>', "/l?page=3&sid=b"),
    "from a session's address to a clean one": (
        "/index.php?cat=5",
        '<div class=pagination><b>1</b> <a href="/lamps/page-2">2</a> <a href="/lamps/page-3">3</a></div>',
        "/lamps/page-2",
    ),
}
ENDS = {
    "next leads to the same page, by another address": (
        "/l?page=5&a=1",
        '<a href="?a=1&page=5">Next</a>',
        None,
    ),
    "next leads to the same offset": ("/l?start=40&a=1", '<a href="?a=1&start=40">Next</a>', None),
    "an unavailable link": ("/l?page=5", '<li class="arrow unavailable"><a href="?page=6">»</a>', None),
    "a link that is turned off": (
        "/l?page=5",
        '<a class="pager-next--disabled" href="?page=6">Next</a>',
        None,
    ),
    "a disabled attribute": ("/l?page=5", '<a disabled href="?page=6">Next</a>', None),
    "a class that is disabled only in some state": (
        "/l",
        '<a class="disabled:opacity-50" href="?page=2">Next</a>',
        "/l?page=2",
    ),
    "back to the start, in the path": (
        "/l/4",
        '<p class=pager><a href="/l/3">«</a> <b>4</b> <a href="/l/1">»</a>',
        None,
    ),
    "a sidebar's own pages": (
        "/l?page=5",
        '<div class=pager><a href="?page=4">4</a> <b>5</b></div><aside><a href="/tips?page=2">Next</a></aside>',
        None,
    ),
    "WordPress pages by id": ("/?p=1", '<ul class=menu><li><a href="/?p=2">About us</a></ul>', None),
    "a menu of pages by id": (
        "/?page=1",
        '<ul class=pages><li><a href="?page=2">About</a><li><a href="?page=3">Shop</a>'
        '<li><a href="?page=4">Contact</a></ul>',
        None,
    ),
}
CASES = DIRECTIONS | MARKUP | ENDS


@pytest.mark.parametrize("case", CASES)
def test_next_page(case):
    path, content, wanted = CASES[case]
    headers = {"content-type": "text/html; charset=utf-8"}
    found = find_next_page(Page(f"http://a.example{path}", content.encode(), headers))
    assert (found and found.url) == (wanted and f"http://a.example{wanted}")
