from pathlib import Path

from support.crawling import item_pages, json_lines, links, paths, template, titles, webjig

PLUGIN = """
from pathlib import Path
from msgspec.structs import replace
from webjig.plugin import Page, Refused, SeenFilter, Verdict, chains, filter_url, queue_policy, rank_url, url_taken

@chains.pre_fetch.add("sign")
def sign(job):
    if job.request.url.endswith("/0"):
        raise Refused("not today")
    return replace(job.request, headers={"x-signed": "yes"})

@chains.fetch.add("cache", before="http")
async def from_cache(job):
    return Page(job.request.url, b"<h1>cached</h1>") if job.request.url.endswith("/1") else None

@chains.write.add("save")
def save(job, page, output):
    Path("saved", page.url.rpartition("/")[2] or "front").write_bytes(page.content)

@chains.post.add("fragile")
def fragile(job, page, output):
    output.found = [url for url in output.found if not url.endswith("/2")]
    assert not page.url.endswith("/6"), "six"

@filter_url
def no_threes(url):
    return not url.url.endswith("/3")

@rank_url
def backwards(url):
    return int(url.url[-1]) if url.depth else None

@url_taken
def note(url):
    with open("taken", "a") as file:
        print(url.url.rpartition("/")[2], file=file)

@queue_policy("all-in-one")
def all_in_one(url):
    return "one"

class NoFours(SeenFilter, name="no-fours"):
    def check(self, entry):
        return Verdict.SEEN if entry.url.endswith("/4") else Verdict.UNSURE

    def add(self, entry):
        pass
"""


def test_processors_hooks_a_queue_policy_and_a_filter_from_one_file(jig, serve):
    site = serve(item_pages(7))
    jig.templates.add(template(site.origin))
    Path("mine.py").write_text(PLUGIN)
    Path("saved").mkdir()
    flags = ("--plugin", "mine.py", "--queue", "all-in-one", "--dedupe", "no-fours", "--concurrency", 1)
    (summary,) = json_lines(webjig("crawl", "--delay", 0, "--json", *flags))
    assert paths(site) == ["/", "/item/6", "/item/5"]
    assert site.log[-1].headers["x-signed"] == "yes"
    assert Path("taken").read_text().split() == ["6", "5", "1", "0"]
    assert titles(jig) == ["5", "6", "cached"]
    assert sorted(file.name for file in Path("saved").iterdir()) == ["1", "5", "6", "front"]
    assert summary["skipped"] == {"not today": 1, "filtered by no_threes": 1}
    assert [problem["reason"] for problem in summary["problems"]] == ["fragile: AssertionError: six"]


def test_a_built_in_processor_can_be_removed_or_replaced(jig, serve):
    site = serve({"/": links("/item/1"), "*": "<h1>x</h1>"})
    jig.templates.add(template(site.origin))
    Path("none.py").write_text("from webjig.plugin import chains\nchains.extract.remove('links')")
    own = "@chains.extract.add('links')\ndef own(job, page, output): output.found.append(page.resolve('/item/9'))"
    Path("own.py").write_text(f"from webjig.plugin import chains\n{own}")
    webjig("crawl", "--delay", 0, "--plugin", "none.py")
    webjig("crawl", "--delay", 0, "--plugin", "own.py")
    assert paths(site) == ["/", "/", "/item/9"]
