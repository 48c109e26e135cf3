"""`from_form` sends what Chromium sends for the same form, in both fetch modes."""

import re

import pytest

from support.loopback import Reply
from webjig.fetch.http.tab import StaticTab
from webjig.language.runtime.request import Request
from webjig.language.template.compile import compile_template

POST = "<form method=post action=/to"
GO = "<button id=go>Go</button>"
FORMS = {
    "in a table": f"<table>{POST}><tr><td><input type=hidden name=t value=7>{GO}</td></tr></form>"
    "<tr><td><input name=later></table>",
    "closed by a stray end tag": f"<div>{POST}></div><input name=a value=1><!-- </form> -->"
    f"<textarea name=b></form></textarea>{GO}</form><input name=later>",
    "two in one table": f"<table><form action=/other><tr><td><input name=a></form>"
    f"{POST}><tr><td><input name=b>{GO}</form></table>",
    "form attributes": f"<input form=f name=before value=1>{POST} id=f><input name=in><input form=g name=not>"
    "<input form=none name=nor></form><form id=g><select form=f name=after><option>x</select></form>"
    "<button id=go form=f name=b value=2>Go</button>",
    "the button in its place": f"{POST}><button name=x value=0>No</button>"
    "<input id=go type=submit name=b><input name=z></form>",
    "a picture button": f"{POST}><input name=a><input id=go type=image name=p><input name=z></form>",
    "the button's own settings": "<form action=/other><input name=a value='b c'>"
    "<button id=go formaction=/to formmethod=POST>Go</button></form>",
    "plain text": f"{POST} enctype=text/plain><input name=a value='b c'>{GO}</form>",
    "disabled controls": f"{POST}><fieldset disabled><legend><input name=kept></legend><input name=off></fieldset>"
    f"<input name=no disabled><input type=reset name=r>{GO}</form>",
    "choices": f"{POST}><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>"
    "<input type=checkbox name=c checked><select name=s><option disabled>a<option> b  c </select>"
    f"<select name=m multiple><option selected>1<option>2<option selected value=x>3</select>{GO}</form>",
    "escapes and line breaks": f"{POST}><input name='a b' value='*~é&amp;+'><textarea name=t>\n1\n2</textarea>"
    f"<input type=hidden name='n&#10;' value='x&#13;y'><input type=file name=f>{GO}</form>",
    "multipart": f"{POST} enctype=multipart/form-data><input name='q\"' value=é><textarea name=t>1\n2</textarea>"
    f"<input type=file name=f>{GO}</form>",
    "accept-charset": f"{POST} accept-charset='none ISO-8859-1'><input name=q value='é€北'>"
    f"<input type=hidden name=_charset_>{GO}</form>",
    "direction": f"{POST}><input name=a dirname=a.dir>"
    f"<p dir=rtl><textarea name=b dirname=b.dir></textarea></p>{GO}</form>",
    "by GET": f"<form action='/to?old=1#top' enctype=multipart/form-data><input name=q value='a b'>{GO}</form>",
    "no action": f"<base href=/elsewhere/><form method=post><input name=q>{GO}</form>",
}


def sent(request):
    kind = request.headers.get("Content-Type", "")
    boundary = kind.partition("boundary=")[2].encode() or b"no boundary"
    body = re.sub(rb"\.([xy])=\d+", rb".\1=0", request.body.replace(boundary, b"B"))  # where the mouse was
    return request.method, request.path, kind.partition(";")[0], body


@pytest.mark.parametrize("markup", FORMS.values(), ids=FORMS)
def test_a_form_is_sent_as_by_a_click(rig, serve, markup):
    site = serve({"/": f"<!doctype html>{markup}", "*": Reply("<p>Done")})
    url, step = site.origin + "/", {"do": "open", "from_form": "#go"}
    rig.output(url, {"do": "click", "css": "#go"})
    by_click = sent(site.log[-1])
    assert (rig.output(url, step).problems, sent(site.log[-1])) == ([], by_click)
    tab = StaticTab(rig.run(rig.http.fetch(Request(url), rig.throttle)), rig.http, rig.throttle)
    output = rig.run(compile_template({"name": "t", "url_pattern": ".", "script": [step]}).run(tab))
    assert (output.problems, sent(site.log[-1])) == ([], by_click)
    assert len(site.log) == 6
