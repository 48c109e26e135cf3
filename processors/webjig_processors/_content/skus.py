"""The code by which a shop knows a product. Each place that names a code is a vote for it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from turbohtml import Element

from webjig.plugin.helpers import text_of
from webjig_processors._content.blocks import parents_of
from webjig_processors._content.class_words import ClassWords
from webjig_processors._content.declared import Declared, Thing, each, text_in
from webjig_processors._content.surroundings import Surroundings

_NUMBER = r"(?:number|num|no|nr|n[°º]|code|id|#)"
_SHOP_LABELS = (
    rf"sku(?: ?{_NUMBER})?|asin|(?:product|item|article|art|stock|catalog(?:ue)?|cat|style|listing|ad|"
    rf"post|web)\.?[ -]?{_NUMBER}|"
    r"r[eé]f(?:[eé]rence|er[eê]ncia|erenz)?|(?:artikel|bestell|produkt|anzeigen?|vare|art|"
    r"best)\.?-? ?(?:nummer|nr|id|code)|c[oó]d(?:e|igo|ice)?\.?(?: d[eoi]l?)? (?:produ\w+|prodotto|"
    r"art[ií]c\w+)|c[oó]d(?:igo|ice)?|id (?:d[eoi]l? )?(?:produ\w+|prodotto)|"
    r"num[eé]ro (?:d[e'’] ?l?['’]?)?(?:objet|oggetto|art[ií]c\w+)(?: \w+)?|k[oó]d (?:produktu|zboží|towaru)|"
    r"indeks|cikkszám|tuotenumero|(?:ürün|stok) kodu|артикул|арт|код(?: товар[ау])?|κωδικός(?: προϊόντος)?"
)
_UNSPACED_LABELS = r"商品(?:編號|编号|编码|番号|コード|貨號)|[貨货][號号]|品番|상품 ?(?:코드|번호)"
_MAKER_LABELS = rf"mpn|(?:model|part|mfr|mfg)\.?(?: ?{_NUMBER})?|isbn(?:-1[03])?|ean|upc|gtin|型[號号番]"
_LABEL = re.compile(
    rf"(?:(?<![^\W\d])(?:(?P<shop>{_SHOP_LABELS})|{_MAKER_LABELS})(?![^\W\d])|(?P<unspaced>{_UNSPACED_LABELS}))",
    re.I,
)
_VALUE = re.compile(
    r"[-\s.:：#\u200e\u200f]*([A-Za-z0-9](?:[A-Za-z0-9_./-]{0,38}[A-Za-z0-9])?"
    r"(?:(?<=\d)(?: \d{2,4}(?![\w.,]))+)?)(?![A-Za-z0-9])"
)
_VOUCHER = re.compile("promo|coupon|voucher|discount|cup[oó][nm]|descuento|sconto", re.I)
_SKU_NAMES = ClassWords(
    "sku product-?code product-?(?:number|id|reference) item-?(?:number|code) article-?number"
)
_ID_ATTRIBUTE = re.compile(
    r"sku|asin|(?:product|prod|item|article|listing|offer|ad|\bp)[-_]?(?:id|no|num|code)|^(?:data-)?(?:id|"
    r"product|code)$",
    re.I,
)
_SCRIPT_SKU = re.compile(r"""(?:sku|Sku|SKU)["']?\s*[:=]\s*["']((?=[^"']{0,40}\d)[\w./-]{3,40})["']""")
_ENOUGH = 2.0


def _is_code(text: str | None) -> bool:
    return bool(
        text and len(text) <= 60 and text.lower() not in ("n/a", "na", "none", "null", "undefined", "0")
    )


def _labelled(around: Surroundings) -> Iterator[tuple[str, float]]:
    for start, (words, parent) in zip(around.starts, around.pieces, strict=True):
        for label in _LABEL.finditer(words if len(words) < 300 else ""):
            rest = around.text[start + label.end() : start + label.end() + 80]
            value = _VALUE.match(rest)
            if value and len(value[1]) >= 3 and re.search(r"\d|^[A-Z]+[-_][A-Z-_]+$", value[1]):
                weight = 5.0 if label["shop"] or label["unspaced"] else 2.2
                in_sentence = len(words[: label.start()].split()) > 3 and ":" not in rest[:3]
                is_voucher = _VOUCHER.search(words[: label.start()])
                weight -= (
                    2 * in_sentence
                    + 3 * bool(is_voucher or around.is_aside(parent))
                    + (parent in around.hidden)
                )
                yield value[1], weight + min(around.nearness(parent), 2) / 10


def _by_class(around: Surroundings) -> Iterator[tuple[str, float]]:
    for element in around.body.select("[class], [id]"):
        if _SKU_NAMES.describe(element) and not around.is_aside(element):
            value = _VALUE.fullmatch(text_of(element))
            if value and re.search(r"\d", value[1]) and not any(o.tag == "a" for o in parents_of(element)):
                yield value[1], 2.5 + min(around.nearness(element), 2) / 10


def _in_attributes(body: Element) -> set[str]:
    """The values that the page's forms and scripts use as a product's ID."""
    found: set[str] = set()
    for element in body.iter_elements():
        if element.tag == "input" and _ID_ATTRIBUTE.search(element.attr("name") or element.attr("id") or ""):
            found.add(element.attr("value") or "")
        found.update(
            element.attr(name) or "" for name in element.attrs if len(name) > 2 and _ID_ATTRIBUTE.search(name)
        )
    return {value for value in found if len(value) >= 5 and re.search(r"\d", value)}


def _in_scripts(declared: Declared) -> str | None:
    """The SKU that the page's scripts name, if they name only one."""
    scripts = declared.tree.select('script:not([type*="ld+json" i])')
    codes = {code for script in scripts for code in _SCRIPT_SKU.findall(script.text)}
    return codes.pop() if len(codes) == 1 else None


def find_sku(
    declared: Declared, things: list[Thing], offers: list[Thing], around: Surroundings
) -> str | None:
    parts = urlsplit(declared.page.url)
    address = unquote(f"{parts.path}?{parts.query}")

    def is_in_url(code: str) -> bool:
        return len(code) >= 4 and bool(re.search(rf"(?<!\d){re.escape(code)}(?![A-Za-z0-9])", address, re.I))

    offered = {text_in(offer.get("sku")) for offer in offers}
    sources: list[list[tuple[str | None, float]]] = [
        [*_labelled(around)],
        [*_by_class(around)],
        [(declared.first(things, "sku"), 4.0), (offered.pop() if len(offered) == 1 else None, 3.5)],
        [(re.sub(r"^\w+:\s*", "", declared.first(things, "productID", "productGroupID") or ""), 3.0)],
        [
            (
                declared.meta(
                    "product:retailer_item_id", "product:retailer_part_no", "product:sku", "og:sku", "sku"
                ),
                2.8,
            )
        ],
        [(text_in(each(thing.get("mpn"))), 2.0) for thing in things],
        [(_in_scripts(declared), 2.1)],
        [(code, 1.5) for code in sorted(_in_attributes(around.body)) if is_in_url(code)],
    ]
    votes: dict[str, float] = defaultdict(float)
    for source in sources:
        for code, weight in dict(sorted(source, key=lambda vote: vote[1])).items():
            if code and _is_code(code):
                # A second source confirms a code, but counts for less than the first.
                votes[code] = max(votes[code], weight) + 0.2 * min(votes[code], weight)
    for code in votes:
        votes[code] += is_in_url(code)
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best is not None and votes[best] >= _ENOUGH else None
