"""`scrape --details` on a forum gives each thread's opening post and its writer."""

import pytest

PEOPLE = ["ann_lee", "Bob Stone", "carla77", "Dmitri"]
TOPICS = [
    "Descaling a kettle",
    "A wobbly stool",
    "Washing linen",
    "Which towel dries best",
    "Oiling oak",
    "Rust",
]
# How many replies each thread has. Learning sees only the first four.
REPLIES = {"busy": [3, 1, 0, 2, 5, 0], "quiet at first": [0, 0, 0, 0, 4, 1]}
DATE = '<time datetime="2024-03-0{n}">{n} March 2024</time>'
POSTS = {
    "plain": "<div class=post><div class=post-header><span class=author>{who}</span> wrote on {date}</div>"
    "<div class=post-body><p>{text}</p></div></div>",
    "bare paragraphs": "<article class=post><header><a href=/u/{n}>{who}</a> {date}</header><p>{text}</p></article>",
    "a panel and a signature": '<div id=p{n} class="post bg{n}"><div class=inner><dl class=postprofile><dt>'
    '<a class=username href="/memberlist.php?mode=viewprofile&u={n}">{who}</a><dd>Posts: 1{n}</dl><div class=postbody>'
    "<h3><a href=#p{n}>Re: the topic</a></h3><p class=author>by <a class=username href=/m>{who}</a> » {date}</p>"
    "<div class=content>{text}</div><div class=signature>A kettle that is watched never boils, they say.</div>"
    "</div></div></div>",
    "nested cells": '<article class="message message--post"><div class=message-inner>'
    '<div class="message-cell message-cell--user"><h4 class=message-name><a class=username href=/members/{n}>{who}</a>'
    '</h4><h5 class=userTitle>Member</h5></div><div class="message-cell message-cell--main">'
    "<header class=message-attribution>{date} #{n}</header><div class=message-content><article class=message-body>"
    "<div class=bbWrapper>{text}</div></article><aside class=message-signature>Tea first, and then the rest.</aside>"
    "</div><footer>Like Reply</footer></div></div></article>",
    "tables": "<table class=entry><tr><td class=side><a href=/profile.php?id={n}>{who}</a><br>Member"
    "<td><div class=when>Posted {date}</div><div class=words>{text}</div></table>",
    "headings beside texts": "<h4 class=by><a href=/user/{n}>{who}</a> {date}</h4><div class=words><p>{text}</div>",
}


def opening(n):
    return f"{TOPICS[n]} is what I would like to ask about, as nothing has worked for {n + 2} weeks now."


def reply(n):
    return f"I had the same trouble {n + 2} years ago, and it went away once I tried vinegar overnight. " * 3


def post(kind, n, who, text):
    return POSTS[kind].format(n=n + 1, who=who, date=DATE.format(n=n + 1), text=text)


def replies(kind, n, count):
    return "".join(post(kind, k + 1, PEOPLE[(n + k + 1) % 4], reply(k)) for k in range(count))


def scraped(author, serve, thread, heading="<h1>{}</h1>"):
    rows = "".join(
        f'<li class=topic><a href="/t/{n}">{title}</a> <span class=views>{n + 10} views</span>'
        for n, title in enumerate(TOPICS)
    )
    pages = {
        f"/t/{n}": f"<title>{title}</title><nav><a href=/>Up</a></nav><main>{heading.format(title)}{thread(n)}</main>"
        for n, title in enumerate(TOPICS)
    }
    records = author.scrape(serve({"/": f"<ul>{rows}</ul>", **pages}).origin, details=True).records
    assert "vinegar" not in str(records)
    return [(own.get("text"), own.get("author")) for own in sorted(records, key=lambda own: own["url"])]


OPENINGS = [(opening(n), PEOPLE[n % 4]) for n in range(len(TOPICS))]


@pytest.mark.parametrize("counts", REPLIES)
@pytest.mark.parametrize("kind", POSTS)
def test_posts_that_are_all_alike(author, serve, kind, counts):
    def thread(n):
        return post(kind, 0, PEOPLE[n % 4], opening(n)) + replies(kind, n, REPLIES[counts][n])

    assert scraped(author, serve, thread) == OPENINGS


def test_a_question_that_is_unlike_its_answers(author, serve):
    def thread(n):
        return (
            f"<div class=question><div class=text><p>{opening(n)}</div><a class=user href=/users/1>{PEOPLE[n % 4]}</a>"
            f"</div><div id=answers>{replies('plain', n, REPLIES['busy'][n])}</div>"
        )

    assert scraped(author, serve, thread) == OPENINGS


@pytest.mark.parametrize("counts", REPLIES)
def test_posts_that_are_signed_below_and_have_comments(author, serve, counts):
    def signed(kind, who, text, comments, top=""):
        remarks = "".join(
            f"<div class=comment><div class=comment-content><div class=comment-body><p>{reply(k)}</p></div>"
            f"<a class=author href=/users/9{k}>Critic {k}</a></div></div>"
            for k in range(comments)
        )
        name = f"<a class=user-name-link href=/users/1>{who}</a>" if who != "Anonymous" else who
        return (
            f'<div class="js-post js-{kind}"><div class=post-vote-controls>0</div><div class=post-content>{top}'
            f"<div class=post-body><div class=js-editable><div class=js-editable-content><p>{text}</div></div></div>"
            f"<div><div class=post-update-info><div class=post-update-info-author-name>{name}</div>"
            "<a href=/revisions>asked 2 days ago</a></div><div class=post-controls><a href=/e>edit</a></div></div>"
            f"<div class=comments>{remarks}</div></div></div>"
        )

    askers = [*PEOPLE[:2], "Anonymous", *PEOPLE[1:]]

    def thread(n):
        top = f"<h1><div class=js-editable-content>{TOPICS[n]}</div></h1><ul class=tags><li><a href=/tag>home</a></ul>"
        answers = (signed("answer", PEOPLE[k % 4], reply(k), k % 3) for k in range(REPLIES[counts][n]))
        question = signed("question", askers[n], opening(n), [0, 1, 2, 3, 0, 1][n], top)
        return f"{question}<h2>Answers</h2>{''.join(answers)}<p>Please start posting as a guest, and sign in later."

    assert scraped(author, serve, thread, "") == [(opening(n), askers[n]) for n in range(len(TOPICS))]


def test_a_text_that_is_loose_beside_its_heading_is_left_empty(author, serve):
    def thread(n):
        texts = [opening(n), reply(0), reply(1)]
        return "".join(
            f"<div class=post><a href=/user/{k}>{PEOPLE[k]}</a> on 3 March<br>{text}</div>"
            for k, text in enumerate(texts)
        )

    assert {text for text, _ in scraped(author, serve, thread)} == {None}
