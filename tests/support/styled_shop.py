"""A shop with what hinders clicking: stretched links, sale prices, a cookie overlay, a login and "load more"."""

from dataclasses import dataclass
from urllib.parse import parse_qs

from support.loopback import Reply

PASSWORD = "s3cret 'pass' & more"
PER_PAGE = 6
_STYLE = """
body { margin: 0; font: 15px/1.4 sans-serif; background: #faf7f2; color: #2b2118 }
header { display: flex; gap: 20px; padding: 14px 24px; background: #2b2118 } header a { color: #fff }
main { padding: 8px 24px } .grid { display: grid; grid-template-columns: repeat(3, 1fr); gap: 16px }
.card { position: relative; padding: 12px; background: #fff; border-radius: 10px; box-shadow: 0 1px 4px #0002 }
.card img { width: 100%; height: 70px } .card h3 { margin: 4px 0 } .card p { margin: 4px 0 }
.card h3 a::after { content: ""; position: absolute; inset: 0 } .brand { position: relative; z-index: 1 }
.price { font-weight: bold } del { color: #888 } .pager { display: flex; gap: 14px; padding: 16px 0 }
.line { display: flex } .line > * { width: 140px } .tall .card { height: 500px }
.backdrop { position: fixed; inset: 0; z-index: 5; background: #0006 }
.consent { position: fixed; inset: 25% 20% auto; z-index: 6; padding: 24px; background: #fff }
"""
_OVERLAY = """<div class=backdrop></div><div class=consent role=dialog><p>We use cookies.</p>
<button id=accept
 onclick="document.querySelectorAll('.backdrop, .consent').forEach(e => e.remove())">Accept all</button>
</div>"""
_LOGIN_FORM = """<h1>Welcome back</h1><form method=post action=/login><input type=hidden name=token value=t0>
<label>Email <input type=email name=email></label> <label>Password <input type=password name=pw></label>
<button>Continue</button></form>"""
_LOADER = """<script>let page = 1;
async function more() {
  if (page > 2) return;
  grid.insertAdjacentHTML("beforeend", await (await fetch(`/cards?page=${++page}`)).text());
  if (page > 2) document.querySelector("#further")?.remove();
}</script>"""


@dataclass(frozen=True)
class Ware:
    number: int

    @property
    def title(self):
        kinds = ("Teapot", "Milk jug", "Serving bowl", "Espresso cup", "Butter dish", "Cake stand")
        return f"{('Blue', 'Speckled', 'Ivory')[self.number // 6]} {kinds[self.number % 6].lower()}"

    @property
    def price(self):
        return 10.5 + self.number

    @property
    def brand(self):
        return ("Aldo", "Brera", "Corvo")[self.number % 3]

    @property
    def facts(self):
        facts = [("Weight", f"{self.number + 2}00 g"), ("Glaze", ("matt", "gloss")[self.number % 2])]
        return [*facts[:: 1 if self.number % 2 == 0 else -1], ("Made in", "Portugal")]


WARES = [Ware(number) for number in range(18)]


def _cards(request):
    page = int(parse_qs(request.path.partition("?")[2]).get("page", ["1"])[0])
    return page, "".join(
        f"""<div class=card><img src=/picture/{ware.number}.svg alt="">
        <a class=brand href=/brands/{ware.brand.lower()}>{ware.brand}</a>
        <h3><a href=/ware/{ware.number}>{ware.title}</a></h3>
        <p class=cost>{"<del>$99.00</del> " * (ware.number % 4 == 1)}<span class=price>${ware.price:.2f}</span></p>
        <p class=note>— Ships in {ware.number + 2} days</p></div>"""
        for ware in WARES[(page - 1) * PER_PAGE : page * PER_PAGE]
    )


def _pager(page):
    numbers = (f"<b>{n}</b>" if n == page else f"<a href=?page={n}>{n}</a>" for n in (1, 2, 3))
    return f"<nav class=pager>{''.join(numbers)}{f'<a href=?page={page + 1}>Next</a>' * (page < 3)}</nav>"


def _ware_page(ware):
    lines = (f"<div class=line><span>{label}</span><span>{value}</span></div>" for label, value in ware.facts)
    return f"<h1>{ware.title}</h1><div class=sheet>{''.join(lines)}</div>"


def styled_shop(needs_login=False, overlay=False):
    """The pages of a loopback site. Its lists are /shop with a pager, /more with a button, and /feed."""

    def is_member(request):
        return "member=yes" in request.headers.get("cookie", "")

    def framed(request, content):
        account = "<a href=/logout>Sign out</a>" if is_member(request) else "<a href=/login>Sign in</a>"
        return (
            f"<!doctype html><title>Clay</title><link rel=stylesheet href=/style.css><header><a href=/shop>Clay</a>"
            f"{account}</header><main>{content}</main>{_OVERLAY * overlay}"
        )

    def guarded(content):
        def reply(request):
            if needs_login and not is_member(request):
                return Reply(status=302, headers={"Location": "/login"})
            return framed(request, content(request))

        return reply

    def login(request):
        sent = parse_qs(request.body.decode())
        if sent == {"token": ["t0"], "email": ["ann@clay.example"], "pw": [PASSWORD]}:
            return Reply(status=302, headers={"Location": "/shop", "Set-Cookie": "member=yes"})
        return framed(request, _LOGIN_FORM)

    def grid(request, name="grid"):
        return f"<div id=grid class='{name}'>{_cards(request)[1]}</div>"

    def picture(number):
        shape = f"<rect width='9' height='9' fill='hsl({number * 40} 45% 70%)'/>"
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9' preserveAspectRatio='none'>{shape}</svg>"
        return Reply(svg, type="image/svg+xml")

    button = "<p><button id=further onclick=more()>Keep them coming</button>"
    scrolling = (
        "<script>onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && more()</script>"
    )
    return {
        "/style.css": Reply(_STYLE, type="text/css"),
        "/login": login,
        "/shop": guarded(lambda request: f"<h1>Tableware</h1>{grid(request)}{_pager(_cards(request)[0])}"),
        "/more": guarded(lambda request: grid(request) + button + _LOADER),
        "/feed": guarded(lambda request: grid(request, "grid tall") + _LOADER + scrolling),
        "/cards": lambda request: _cards(request)[1],
        **{f"/ware/{ware.number}": guarded(lambda _, ware=ware: _ware_page(ware)) for ware in WARES},
        **{f"/picture/{ware.number}.svg": picture(ware.number) for ware in WARES},
    }
