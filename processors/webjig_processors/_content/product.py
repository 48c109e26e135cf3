"""A page's main product, from what the page declares and what it shows."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from turbohtml import Element

from webjig.plugin import Context
from webjig.plugin.helpers import currency_code, image_source
from webjig_processors._content.amounts import Amount, read_amount
from webjig_processors._content.blocks import letters, parents_of
from webjig_processors._content.declared import Declared, Thing, text_in
from webjig_processors._content.prices import ShownPrice, shown_prices
from webjig_processors._content.skus import find_sku
from webjig_processors._content.surroundings import Surroundings

_TYPES = frozenset(
    {"product", "productgroup", "individualproduct", "productmodel", "someproducts", "vehicle", "car"}
)
_SOLD_TYPES = frozenset({"book", "softwareapplication", "videogame", "movie", "musicalbum"})
_DECLARED_OUT = re.compile("outofstock|soldout|discontinued|^oos$|unavailable|notavailable")
_DECLARED_IN = re.compile(
    "instock|limitedavailability|onlineonly|instoreonly|preorder|presale|backorder|madetoorder|^available"
)
_SHOWN_OUT = re.compile(
    r"\W*(?:\w+\W+){0,3}?(?:out of stock|sold out|(?:currently |temporarily )unavailable|unavailable$|"
    r"no longer available|not in stock|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager)|"
    r"rupture de stock|épuisé|indisponible|agotado|sin stock|no disponible|esgotado|indisponível|esaurito|"
    r"non disponibile|uitverkocht|niet op voorraad|niedostępny|stoc epuizat|slut i lager|нет в наличии)\b|"
    r".{0,6}(?:售完|售罄|缺[貨货]|在庫切れ|売り切れ|품절)",
    re.I,
)
_SHOWN_IN = re.compile(
    r"\W*(?:\w+\W+){0,3}?(?:in stock|auf lager|sofort lieferbar|en stock|em stock|em estoque|op voorraad|"
    r"[iî]n stoc|i lager|в наличии)\b|.{0,6}(?:有[貨货]|現貨|现货|在庫あり)",
    re.I,
)
_BRAND_LABEL = re.compile(
    r"\s*(?:brand|manufacturer|marke|hersteller|marque|marca|merk|marka|бренд|производитель|品牌|"
    r"ブランド)\s*(?:[:：](.*)|$)",
    re.I | re.S,
)
_LIKELY = 1.0  # scores of a shown price
_CERTAIN = 3.5


class ProductReader:
    def __init__(self, context: Context) -> None:
        self.context, self.page = context, context.page
        self.declared = declared = Declared(context)
        self.things = declared.about_page(_TYPES) or [
            thing for thing in declared.about_page(_SOLD_TYPES) if thing.get("offers")
        ]
        declared_title = declared.first(self.things, "name")
        headline = declared.headline(declared_title)
        if headline is not None and _is_about_site(self.things, declared_title, headline):
            self.things, declared_title = [], None
        self.title = declared.title(declared_title, headline)
        self.around = Surroundings(self.page.tree.select_one("body") or Element("body"), headline)
        self.is_declared = bool(self.things or self._tagged("price:amount")) or bool(
            re.fullmatch(r"(?:og:)?product(?:\.item)?|.*:item", (declared.meta("og:type") or "").lower())
        )

    def _tagged(self, name: str) -> str | None:
        return self.declared.meta(f"product:{name}", f"og:{name}", f"og:product:{name}")

    @cached_property
    def _offers(self) -> list[Thing]:
        """Those of the product and of its variants. That of the variant at this URL is first, then any in stock."""

        def inside(things: list[Thing], name: str) -> list[Thing]:
            values = (value for thing in things for value in self.declared.resolved(thing.get(name)))
            return [value for value in values if isinstance(value, dict)]

        offers = inside([*self.things, *inside(self.things, "hasVariant")], "offers")
        offers += inside(offers, "offers")
        for offer in offers:
            if offer.get("price") is None:
                current = (
                    part
                    for part in inside([offer], "priceSpecification")
                    if not re.search("List|Strike|MSRP", str(part.get("priceType")))
                )
                offer.update(
                    {key: value for key, value in next(current, {}).items() if key.startswith("price")}
                )
        return sorted(
            offers,
            key=lambda offer: (
                self.declared.web_url(text_in(offer.get("url"))) != self.page.url,
                _stock(offer) == "OutOfStock",
            ),
        )

    @cached_property
    def _declared_currency(self) -> str | None:
        written = (
            self.declared.first([*self._offers, *self.things], "priceCurrency")
            or self._tagged("price:currency")
            or ""
        )
        if re.fullmatch("[A-Za-z]{3}", written):
            return written.upper()
        return currency_code(written, urlsplit(self.page.url).hostname or "", self.context.locale)

    @cached_property
    def _declared_prices(self) -> list[Amount]:
        texts = [self.declared.first([offer], "price", "lowPrice") for offer in self._offers]
        texts += [
            self.declared.first(self.things, "price"),
            self._tagged("sale_price:amount"),
            self._tagged("price:amount"),
        ]
        amounts = (
            read_amount(self.context, text, self._declared_currency, is_declared=True)
            for text in filter(None, texts)
        )
        return [amount for amount in amounts if amount and any(amount.readings)]

    @cached_property
    def _shown(self) -> list[ShownPrice]:
        return shown_prices(self.context, self.around, self._declared_currency)

    def _as_declared(self, amount: Amount) -> Amount | None:
        return next(filter(None, map(amount.confirmed_by, self._declared_prices)), None)

    @cached_property
    def _price(self) -> Amount | None:
        """A declared price, unless the page plainly shows another: it may be stale, or before tax or a discount."""
        best = self._shown[0] if self._shown else None
        confirmed = next((price for price in self._shown if self._as_declared(price.amount)), None)
        if best and confirmed and confirmed.score > best.score - 3:
            return self._as_declared(confirmed.amount)
        if not self._declared_prices:
            return best.amount if best and best.score >= _LIKELY else None
        first = self._declared_prices[0]
        is_struck = any(price.is_former and price.amount.confirmed_by(first) for price in self._shown)
        if best and best.score >= (_LIKELY if is_struck else _CERTAIN):
            return best.amount
        return next(filter(None, (price.amount.confirmed_by(first) for price in self._shown)), first)

    @cached_property
    def _sku(self) -> str | None:
        return find_sku(self.declared, self.things, self._offers, self.around)

    @cached_property
    def _can_be_bought(self) -> bool:
        return any(
            self.around.nearness(button) > -2 and not _is_disabled(button)
            for button in self.around.buy_buttons
        )

    @property
    def is_whole_page(self) -> bool:
        """Whether the page is there to sell this product, and does not merely name a price."""
        if self._price is None:
            return self.is_declared and (self._sku is not None or bool(self._offers))
        if self.is_declared:
            return True
        if len(self.around.buy_buttons) > 3 and self._sku is None:  # a list, with a button for each product
            return False
        signs = (self._can_be_bought, self._sku is not None, self._shown_availability is not None)
        return (
            self.around.headline is not None
            and self._shown[0].score + sum(signs) >= _CERTAIN + 0.5
            and any(signs)
        )

    def values(self) -> dict[str, Any] | None:
        is_offered = self._can_be_bought or self._shown_availability is not None
        if self._price is not None:
            is_product = self.is_declared or is_offered or self._sku is not None or self._shown[0].score >= 2
        else:
            is_product = self.is_declared or (
                self._sku is not None and (is_offered or self._sku in self.page.url)
            )
        if not is_product:
            return None
        price = self._price.value_or_error(self.context) if self._price else None
        return {
            "title": self.title,
            "price": None if price is None else float(price),
            "currency": self._currency(),
            "sku": self._sku,
            "brand": self._brand(),
            "availability": self._availability(),
            "image": self.declared.image(self.things) or self._shown_image(),
        }

    def _currency(self) -> str | None:
        host, locale = urlsplit(self.page.url).hostname or "", self.context.locale
        price, declared = self._price, self._declared_currency
        shown = " ".join(
            each.amount.text for each in self._shown if price and each.amount.confirmed_by(price)
        )
        if price is None or self._as_declared(price):
            return declared or currency_code(shown, host, locale)
        return currency_code(shown, "", "und") or declared or currency_code(shown, host, locale)

    def _brand(self) -> str | None:
        if brand := self.declared.first(self.things, "brand", "manufacturer") or self._tagged("brand"):
            return brand.rpartition(": ")[2]  # microdata may include the label
        for (words, parent), (following, _) in pairwise([*self.around.pieces, ("", self.around.body)]):
            label = _BRAND_LABEL.match(words)
            if (
                label
                and (label[1] is not None or parent.closest("th, td, dt"))
                and self.around.is_own(parent)
            ):
                brand = ((label[1] or "").strip() or following).strip(":\u200e ")
                return brand if 0 < len(brand) <= 50 else None
        return None

    @cached_property
    def _shown_availability(self) -> str | None:
        for words, parent in self.around.pieces:
            if len(words) < 80 and self.around.nearness(parent) > -1:
                stock = (
                    "OutOfStock" if _SHOWN_OUT.match(words) else "InStock" if _SHOWN_IN.match(words) else None
                )
                if stock and self.around.is_own(parent):
                    return stock
        return None

    def _availability(self) -> str | None:
        stated = [
            *map(_stock, [*self._offers, *self.things]),
            _stock({"availability": self._tagged("availability")}),
        ]
        if declared := next(filter(None, stated), None):
            return declared
        # Beside a working button, "sold out" is about another size or colour.
        return "InStock" if self._can_be_bought else self._shown_availability

    def _shown_image(self) -> str | None:
        """The picture that is named like the product, else the first one in the same part of the page."""
        headline, title = self.around.headline, letters(self.title or "")
        named = [
            image
            for image in self.around.body.select("img[alt]")
            if title and letters(image.attr("alt") or "") == title
        ]
        scopes = parents_of(headline)[:3] if headline is not None else []
        near = [
            image
            for scope in scopes
            for image in scope.select("img")
            if not image.closest("header, a[href='/']")
        ]
        for image in (*named, *near):
            is_small = re.fullmatch(r"\d\d?", image.attr("width") or "") or re.search(
                r"logo|icon|\.svg|\.gif", image.attr("src") or ""
            )
            if (
                not is_small
                and self.around.is_own(image)
                and (url := self.declared.web_url(image_source(image)))
            ):
                return url
        return None


def _is_about_site(things: list[Thing], name: str | None, headline: Element) -> bool:
    """Some sites declare themselves a product on every page, for a rating or a subscription."""
    if any(thing.get("offers") or thing.get("sku") for thing in things):
        return False
    return letters(name or "") not in letters(headline.text)


def _is_disabled(button: Element) -> bool:
    return (
        "disabled" in button.attrs or button.attr("aria-disabled") == "true" or button.has_class("disabled")
    )


def _stock(offer: Thing) -> str | None:
    written = letters(text_in(offer.get("availability"), "@id", "name") or "")
    return (
        "OutOfStock" if _DECLARED_OUT.search(written) else "InStock" if _DECLARED_IN.search(written) else None
    )
