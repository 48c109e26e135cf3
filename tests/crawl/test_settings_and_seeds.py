from pathlib import Path

import pytest

from support.crawling import EMIT, extract, item_pages, paths, template, titles, webjig
from webjig import UsageError
from webjig.crawl.run.seed_files import read_seeds
from webjig.crawl.settings import Settings


def test_flags_go_before_the_environment_and_that_before_the_file(monkeypatch):
    text = 'delay = 3\nper-host = 3\nretries = 7\nsolr = "http://a/b"\n[sites."www.A.example"]\ndelay = 9\n'
    Path("webjig.toml").write_text(text.replace("\n", "\r\n"), encoding="utf-16")
    monkeypatch.setenv("WEBJIG_DELAY", "2")
    monkeypatch.setenv("WEBJIG_PER_HOST", "2")
    monkeypatch.setenv("WEBJIG_NOFOLLOW", "yes")
    settings = Settings.load({"delay": 1, "retries": None})
    assert (settings.delay, settings.per_host, settings.retries, settings.nofollow) == (1, 2, 7, True)
    assert (settings.solr, settings.politeness("a.example").delay) == (["http://a/b"], 9)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dealy = 1", "webjig.toml: dealy: unknown key; did you mean 'delay'"),
        ("delay = -1", "webjig.toml: delay: .* 0"),
        ("delay = 0,5", "webjig.toml: not TOML: .*line 1"),
        ("[sites.a.example]\ndelay = 1", r'needs quotes, as in \[sites."a.example"\]'),
        ('[sites."a.example"]\ndealy = 1', "did you mean 'delay'"),
        ('proxy = "me:hunter2@host"', "proxy: must be a URL"),
        ('max_time = "soon"', "not a length of time"),
    ],
)
def test_a_wrong_setting_is_named(text, words):
    Path("webjig.toml").write_text(text)
    with pytest.raises(UsageError, match=words):
        Settings.load({})


def test_a_wrong_flag_or_variable_exits_2(jig, monkeypatch):
    jig.templates.add(template("http://127.0.0.1:9/"))
    assert "did you mean 'domain'" in webjig("crawl", "--queue", "domian", status=2).stderr
    monkeypatch.setenv("WEBJIG_WORKERS", "many")
    assert "WEBJIG_WORKERS: must be a whole number" in webjig("crawl", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "http://a.example/1,2\n\n# a note\n  http://a.example/b;c  \n",
        'Shops to watch\n\nName;URL\nA;"http://a.example/1,2"\n;\nB;"http://a.example/b;c"\n',
        "sep=\t\nhome\turl\nhttp://x.example/\thttp://a.example/1,2\nhttp://y.example/\thttp://a.example/b;c\n",
        'url,note\n"http://a.example/1,2",x\nhttp://a.example/b;c,"two\nlines"\n',
        "url\nhttp://a.example/1,2\nhttp://a.example/b;c\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_seed_files_as_people_save_them(text, encoding):
    Path("seeds.csv").write_text(text, encoding=encoding, newline="\r\n")
    assert [seed.url for _, seed in read_seeds(Path("seeds.csv"))] == [
        "http://a.example/1,2",
        "http://a.example/b;c",
    ]


def test_seed_files_ranges_and_parameters(jig, serve):
    site = serve(item_pages(9) | {"/item/q": "<h1>q</h1>"})
    script = [extract(title={"expr": "css('h1') + params['tag']"}), EMIT]
    jig.templates.add(template(f"{site.origin}/item/[1-2]", f"{site.origin}/item/q?w={{tag}}", script=script))
    assert "needs --param tag=VALUE" in webjig("crawl", status=2).stderr
    Path("seeds.csv").write_text(f"url,priority\n{site.origin}/item/5,\nitem.example/6,\n")
    assert "seeds.csv, line 3" in webjig("crawl", "--param", "tag=a", "--seeds", "seeds.csv", status=2).stderr
    assert site.log == []
    Path("seeds.csv").write_text(f"url,priority\n{site.origin}/item/5,\n{site.origin}/item/6,HIGH\n")
    webjig("crawl", "--delay", 0, "--concurrency", 1, "--param", "tag= &", "--seeds", "seeds.csv")
    assert paths(site) == ["/item/6", "/item/1", "/item/2", "/item/q?w=%20%26", "/item/5"]
    assert titles(jig) == ["1 &", "2 &", "5 &", "6 &", "q &"]


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    rows = {name: f"| {field.description} |" for name, field in Settings.model_fields.items()}
    assert [name for name, row in rows.items() if f"| `{name}` |" not in manual or row not in manual] == []
