"""Currencies as shops write them, and their ISO 4217 codes."""

import re

_CODES = (
    "AED ARS AUD BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JOD JPY KES KRW KWD KZT "  # noqa: SIM905
    "MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD UAH USD VND ZAR".split()
)
_SIGNS = {
    "US$": "USD",
    "US $": "USD",
    "CA$": "CAD",
    "CDN$": "CAD",
    "C$": "CAD",
    "AU$": "AUD",
    "AU $": "AUD",
    "A$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "NT$": "TWD",
    "SG$": "SGD",
    "S$": "SGD",
    "R$": "BRL",
    "AR$": "ARS",
    "CL$": "CLP",
    "COL$": "COP",
    "MX$": "MXN",
    "RD$": "DOP",
    "CN¥": "CNY",
    "JP¥": "JPY",
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₽": "RUB",
    "₩": "KRW",
    "원": "KRW",
    "円": "JPY",
    "₺": "TRY",
    "₴": "UAH",
    "₪": "ILS",
    "฿": "THB",
    "₫": "VND",
    "₱": "PHP",
    "₦": "NGN",
}
_WORDS = {
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "RON",
    "Lei": "RON",
    "TL": "TRY",
    "руб": "RUB",
    "грн": "UAH",
    "лв": "BGN",
    "Rp": "IDR",
    "RM": "MYR",
    "Euro": "EUR",
    "euros": "EUR",
    **{code: code for code in _CODES},
}
# Several countries use these. The keys are regions, domain endings and languages.
_SHARED = {
    "$": {
        "us": "USD",
        "ca": "CAD",
        "au": "AUD",
        "nz": "NZD",
        "mx": "MXN",
        "ar": "ARS",
        "cl": "CLP",
        "sg": "SGD",
    }
    | {"tw": "TWD", "hk": "HKD", "en": "USD"},
    "¥": {"jp": "JPY", "ja": "JPY", "cn": "CNY", "zh": "CNY"},
    "元": {"tw": "TWD", "hk": "HKD", "cn": "CNY", "zh": "CNY"},
    "kr": {"se": "SEK", "sv": "SEK", "dk": "DKK", "da": "DKK", "no": "NOK", "nb": "NOK", "is": "ISK"},
    "Rs": {"in": "INR", "pk": "PKR", "lk": "LKR"},
}
_ANY_SIGN = "|".join(map(re.escape, [*_SIGNS, "$", "¥", "￥", "元"]))
CURRENCY = rf"(?:{_ANY_SIGN}|(?<![^\W\d])(?:{'|'.join([*_WORDS, 'kr', 'Kr', 'Rs'])})(?![^\W\d]))"


def currency_code(text: str, host: str, locale: str | None) -> str | None:
    """The code of the currency in a price. A sign such as $ is read by the site's country, else its language."""
    written = [sign.replace("￥", "¥").replace("Kr", "kr") for sign in re.findall(CURRENCY, text)]
    if code := next(filter(None, (_SIGNS.get(sign) or _WORDS.get(sign) for sign in written)), None):
        return code
    language, *regions = re.split("[-_]", (locale or "en").lower())
    places = [host.rpartition(".")[2], *regions]
    if language not in ("ar", "ca"):  # Arabic and Catalan, not Argentina and Canada
        places.append(language)
    return next(
        (_SHARED[sign][place] for sign in written for place in places if place in _SHARED[sign]), None
    )
