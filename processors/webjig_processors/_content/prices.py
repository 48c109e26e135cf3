"""The price that a product page shows: what one pays now, among old prices, fees and other products."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise

from turbohtml import Element

from webjig.plugin import Context
from webjig.plugin.helpers import CURRENCY, text_of
from webjig_processors._content.amounts import Amount, read_amount
from webjig_processors._content.blocks import parents_of
from webjig_processors._content.cards import cards_around, leads_away
from webjig_processors._content.class_words import ClassWords
from webjig_processors._content.surroundings import Surroundings

_AMOUNT = r"\d{1,12}(?:(?: ?[.,]|['’]| (?=\d{3}(?!\d)))\d{1,4}){0,4}(?:[.,][-–])?"
_PRICE = re.compile(
    rf"{CURRENCY}[.:]?\s?{_AMOUNT}"
    # In "2 $19", the sign belongs to the second number.
    rf"|(?<![\d.,]){_AMOUNT}(?:€\d\d(?![\d.,])|\s?(?![$£¥￥]\s?\d){CURRENCY}(?!\d))"
)
_BARE_AMOUNT = re.compile(rf"(?<![\w.,]){_AMOUNT}(?![\w%])")
_MOST_PRICES = 1000

_PRICE_NAMES = ClassWords(
    r"\w*price\w* \w*preis prix precio preco prezzo prijs pris cena pret fiyat prc amount cost"
)
_CURRENT_NAMES = ClassWords(
    r"sale(?:s|price)? special now current final our(?:price)? deal(?:price)? new actual offer main selling "
    r"discounted reduced"
)
_FORMER_NAMES = ClassWords(
    r"old(?:price)? was(?:price)? list-?price price-list rrp msrp uvp pvp strike\w* line-?through crossed "
    r"compare before previous original former barre tachado antes regular-price-old market-?price"
)
_OTHER_NAMES = ClassWords(
    r"shipping ship delivery postage saving savings save you-?save instal+ments? monthly financ\w+ cuotas? parcel\w+ "
    r"per-unit unit-price price-per base-?price-per mini-?cart basket-total subtotal warranty insurance addon "
    r"accessor\w+ bundle coupon voucher filters? facets? excl\w* ex-vat"
)
_FORMER_LABEL = re.compile(
    r"\b(?:was|rrp|msrp|mrp|uvp|statt|list price|regular price|original(?:ly| price)?|retail price|"
    r"compare at|before|antes|avant|au lieu de|vorher|prezzo consigliato|prezzo di listino|"
    r"precio normal)\W{0,4}$|(?:原價|原价|定價|定价|市價|市场价|建議售價)\W{0,3}$",
    re.I,
)
_OTHER_LABEL = re.compile(
    r"\b(?:save|saving|savings|off|over|above|under|up to|shipping|delivery|postage|versand\w*|spar\w+|"
    r"livraison|[eé]conomi\w+|spedizione|risparmi\w*|env[ií]o|ahorr\w+|frete|cuotas?|payments of|"
    r"\d+ ?x(?: de)?|estimate)\W{0,4}$|(?<![\d,.])(?<!\d )[-−]$|\+ ?$|(?:運費|运费|送料|滿|满|省|"
    r"每期)\W{0,3}$",
    re.I,
)
_OTHER_UNIT = re.compile(
    r"[^\w\n]{0,3}(?:off\b|shipping|delivery|postage|versand|de (?:livraison|remise)|di spedizione|(?:/|"
    r"per |pro |a )\s?(?:mo|month|mes|mois|monat|kg|100|l\b|lit|oz|count))",
    re.I,
)
_CURRENT_LABEL = re.compile(
    r"\b(?:now|only|sale|price|preis|jetzt|nur|prix|precio|preço|prezzo|prijs|pris|cena|цена|por|"
    r"bid)\W{0,4}$|[價价格]\W{0,3}$",
    re.I,
)
_FONT_SIZE = re.compile(r"font(?:-size)?:[a-z\s]*(\d+)p[xt]")


@dataclass
class ShownPrice:
    amount: Amount
    element: Element
    before: str  # the text around it
    after: str
    score: float = 0  # above 0, it is likelier than not to be the product's price
    is_former: bool = False

    @property
    def size(self) -> float:
        """For comparing it with its neighbours, which are written alike."""
        return self.amount.value or max(self.amount.readings)


def shown_prices(context: Context, around: Surroundings, currency: str | None) -> list[ShownPrice]:
    """The page's prices, but for those of other products. The likeliest is first."""
    prices = _find(context, around, currency)

    def is_card(element: Element) -> bool:
        links = element.select("a[href]") or [element.closest("a[href]") or element]
        return element not in around.headline_lineage and any(
            leads_away(link) and (link.select_one("img") or len(link.text.strip()) > 3) for link in links
        )

    cards = cards_around((price.element for price in prices), is_card)
    own = [price for price in prices if cards.isdisjoint([price.element, *parents_of(price.element)])]
    for price in own:
        _judge(price, around)
    # Of two prices side by side, the higher one is usually what the product used to cost.
    for one, other in pairwise(own):
        lower, higher = sorted((one, other), key=lambda price: price.size)
        is_pair = around.gap(one.element, other.element) < 40 and abs(one.score - other.score) < 1.5
        if is_pair and 0.2 * higher.size < lower.size < higher.size:
            lower.score = max(lower.score, higher.score + 0.1)
    return sorted(own, key=lambda price: -price.score)


def _find(context: Context, around: Surroundings, currency: str | None) -> list[ShownPrice]:
    text = around.text
    found = list(islice(_PRICE.finditer(text), _MOST_PRICES))
    taken = {at for match in found for at in range(*match.span())}
    for start, (words, parent) in zip(around.starts, around.pieces, strict=True):
        # A style sheet or a picture may supply the currency.
        is_amount = len(words) < 16 and start not in taken and _BARE_AMOUNT.fullmatch(words)
        if is_amount and len(found) < _MOST_PRICES and (match := _BARE_AMOUNT.match(text, start)):
            named = (outer for outer in (parent, *parents_of(parent)[:1]) if _PRICE_NAMES.describe(outer))
            if any(
                around.size[outer] < 40 and len(outer.text.split()) < 4 and "%" not in outer.text
                for outer in named
            ):
                found.append(match)
    return [
        ShownPrice(
            amount,
            around.element_at(start, end),
            text[max(start - 30, 0) : start],
            text[end : end + 30],
        )
        for match in sorted(found, key=re.Match.start)
        for start, end in [match.span()]
        if (amount := read_amount(context, match[0], currency)) and any(amount.readings)
    ]


def _judge(price: ShownPrice, around: Surroundings) -> None:
    element = price.element
    lineage = [element, *parents_of(element)]
    own = [outer for outer in lineage if outer not in around.headline_lineage]
    near = [outer for outer in own[:4] if around.size[outer] < 150]
    alone = [outer for outer in near if len(_PRICE.findall(text_of(outer))) <= 1]
    alone = alone or [element] * (around.size[element] < 150)
    before, after = price.before, price.after
    styles = " ".join(
        outer.attr("style") or "" for outer in (*alone, *(element.select("[style]")[:2] if alone else ()))
    )
    price.is_former = (
        element.closest("del, s, strike") is not None
        or "line-through" in styles
        or any(map(_FORMER_NAMES.describe, alone))
        or bool(_FORMER_LABEL.search(before))
    )
    link = element.closest("a[href]")
    evidence = (
        (2.0, any(map(_PRICE_NAMES.describe, near)) or element.closest('[itemprop="price"]')),
        (1.0, any(map(_CURRENT_NAMES.describe, alone)) or element.closest("ins")),
        (1.0, _CURRENT_LABEL.search(before)),
        (1.0, element.closest("h1, h2, h3, strong, b, big")),
        (2.0, any(int(size) >= 18 for size in _FONT_SIZE.findall(styles))),
        (-1.5, around.size[element] > len(price.amount.text) + 25),
        (-5.0, price.is_former),
        (
            -4.0,
            any(map(_OTHER_NAMES.describe, own[:5]))
            or _OTHER_LABEL.search(before)
            or _OTHER_UNIT.match(after),
        ),
        (-3.0, link is not None and leads_away(link)),
        (-4.0, around.is_aside(element)),
        (-2.5, element in around.hidden),
    )
    price.score = sum(weight for weight, applies in evidence if applies) + around.nearness(element)
