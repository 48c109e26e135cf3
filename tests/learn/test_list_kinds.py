"""Lists of pictures, counts with captions, and links that carry the list's page."""

import pytest

NAMES = [
    f"{kind} {thing}" for kind in ("Copper", "Oak", "Linen") for thing in ("lid", "stool", "mug", "tray")
]


def two_pages(author, serve, item, around="<div>{}</div>"):
    def page(request):
        start = 6 * ("page=2" in request.path)
        pager = "<p class=pager><a href='?page=2'>Next</a>" * (not start)
        return "<h1>All</h1>" + around.format("".join(item(n) for n in range(start, start + 6))) + pager

    site = serve({"/all": page})
    return site.origin, author.scrape(f"{site.origin}/all").records


@pytest.mark.parametrize("cell", ["{}", "<div class=cell>{}</div>"])
def test_a_gallery_with_no_text(author, serve, cell):
    origin, records = two_pages(
        author, serve, lambda n: cell.format(f"<a href=/photo/{n}><img src=/{n}.jpg alt='{NAMES[n]}'></a>")
    )
    assert [(own["title"], own["url"], own["image"]) for own in records] == [
        (name, f"{origin}/photo/{n}", f"{origin}/{n}.jpg") for n, name in enumerate(NAMES)
    ]


def test_counts_are_named_by_the_word_under_them(author, serve):
    def count(number, word):
        return (
            f"<div class={word}-box><div class=count>{number or 'no'}</div>"
            f"<div class=name>{word}{'s' * (number != 1)}</div></div>"
        )

    def item(n):
        stats = f"<div class=stats>{count(n + 5, 'view')}{count(n % 3, 'answer')}</div>"
        user = f"<a href=/users/{n}>Ann {'ABC'[n % 3]}</a>"
        return f"<div class=row-q>{stats}{user}<h2><a href=/q/{n}>{NAMES[n]}</a></h2></div>"

    _, records = two_pages(author, serve, item)
    assert {name for name in records[0] if name[0] != "_"} == {"title", "url", "views", "answers", "user"}
    assert [(own["views"], own["answers"]) for own in records] == [(n + 5, n % 3) for n in range(12)]


@pytest.mark.parametrize(("link", "kept"), [("/p/{n}?from={page}", "/p/{n}"), ("/p?id={n}", "/p?id={n}")])
def test_a_link_does_not_keep_the_page_that_it_was_on(author, serve, link, kept):
    def item(n):
        return f"<div class=card><h3><a href={link.format(n=n, page=n // 6)}>{NAMES[n]}</a></h3><p>£{n + 1}.50</div>"

    origin, records = two_pages(author, serve, item)
    assert [own["url"] for own in records] == [origin + kept.format(n=n) for n in range(12)]


def test_a_total_that_no_page_leads_to_is_noted(author, serve):
    cards = "".join(f"<li class=card><a href=/p/{n}>{NAMES[n]}</a> <b>£{n + 1}.50</b>" for n in range(6))
    notes = author.learn_template(serve({"/": f"<p>Items 1 to 6 of 67<ul>{cards}</ul>"}).origin).notes
    assert any('the count "1 to 6 of 67"' in note for note in notes)
