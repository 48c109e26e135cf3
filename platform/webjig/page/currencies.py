"""Currencies as shops write them, and their ISO 4217 codes."""

import re

_CODES = (
    "AED ARS AUD BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JOD JPY KES KRW KWD KZT "  # noqa: SIM905
    "MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD UAH USD VND ZAR".split()
)
_PREFIXED = {
    "US$": "USD",
    "CA$": "CAD",
    "CDN$": "CAD",
    "C$": "CAD",
    "AU$": "AUD",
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
}
_SIGNS = {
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
    "RMB": "CNY",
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
_SPACED_PREFIXES = "|".join(sign[:-1] for sign in _PREFIXED if len(sign) > 2)
CURRENCY = (
    r"(?:[$¢-¥֏؋৳฿៛\u20a0-\u20c0元円원￥]|(?<![^\W\d])(?:[A-Z]{1,3}[$¥]"
    rf"|(?:{_SPACED_PREFIXES})\s[$¥]"
    # "C $12" is in Canadian dollars, and "Vitamin C $12" is not.
    r"|(?:(?<![^\W\d] )|(?<=\b(?i:now|was|bid) )|(?<=\b(?i:from|only) )|(?<=\b(?i:price) ))C[ \u00a0]\$"
    r"|(?!PHP ?\d(?:\.\d)?(?![\d,]))"  # PHP 8.2 is the language
    rf"(?:{'|'.join([*_WORDS, 'kr', 'Kr', 'Rs'])})(?![^\W\d])))"
)


def currency_code(text: str, host: str, locale: str | None) -> str | None:
    """The code of the currency in a price. A sign such as $ is read by the site's country, else its language."""
    written = [
        "".join(sign.split()).replace("￥", "¥").replace("Kr", "kr") for sign in re.findall(CURRENCY, text)
    ]
    codes = (_PREFIXED.get(sign) or _SIGNS.get(sign) or _WORDS.get(sign.rstrip("$¥")) for sign in written)
    if code := next(filter(None, codes), None):
        return code
    language, *regions = re.split("[-_]", (locale or "en").lower())
    places = [host.rpartition(".")[2], *regions]
    if language not in ("ar", "ca"):  # Arabic and Catalan, not Argentina and Canada
        places.append(language)
    shared = [_SHARED[sign] for sign in written if sign in _SHARED]
    return next((own[place] for own in shared for place in places if place in own), None)
