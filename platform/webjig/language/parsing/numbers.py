"""Reading an amount as sites print it."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from webjig.page.currencies import CURRENCY

_LONGEST_TEXT = 10_000
_MOST_DIGITS = 100
# Forms that mean the same in every locale.
_PLAIN = re.compile(r"[$€£¥]?(?:(\d{1,18})|((?:\d{1,18}|\d{1,3}(?:,\d{3}){1,5})\.\d\d?))", re.ASCII)
_SCIENTIFIC = re.compile(r"[-+]?\d{1,20}(?:\.\d{1,20})?[eE][-+]?\d\d?", re.ASCII)
_LOOK_ALIKES = str.maketrans("٫٬’ʼ`´−–‒‐‑—➖", ".,''''-------", "\u200b\u200e\u200f\u2060\u061c\xad")
_NOT_DIGITS = re.compile("[²³¹⁰-⁹₀-₉¼-¾⅐-⅞]")  # NFKC would make digits of these
_WITH_FRACTION = re.compile(
    r"(?:\s*([-−])|[^\d-]*?)(?:(\d{1,9})\s?)?([¼-¾⅐-⅞])\D*$"
)  # the text's only amount
_MIXED_FRACTION = re.compile(r"(?:\s*(-)|[^\d-]*?)(\d{1,9}) (1/2|[12]/3|[13]/4|[1357]/8)[^\d/]*$")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")

_CURRENCY_BEFORE = re.compile(rf"{CURRENCY}[.:]? ?-?$")
_CURRENCY_AFTER = re.compile(rf" ?{CURRENCY}")
_PREFIX = rf"[A-Z]{{0,3}}{CURRENCY}\.? ?"
_MINUS_BEFORE = re.compile(rf"(?:(?<![\w%.,-])-(?:{_PREFIX})?|(?<!\d)(?<!\d ){CURRENCY}\.? ?-)$")
# With a space after it, a hyphen may be a bullet or part a name from its price. A true minus sign can't.
_SPACED_MINUS = re.compile(rf"(?:^|[:=(] ?)(?:- ?({_PREFIX}|[A-Z]{{2,3}} ?|R ?)|({_PREFIX})?- )$")
_SPACE_AFTER_MINUS_SIGN = re.compile(r"^(\D*−)\s+")
_MINUS_AFTER = re.compile(rf"(?<=[.,]\d\d)-(?: ?{CURRENCY})?$")  # as on a bank statement
# As accounts write a loss: "$(300)", "(300) zł" or "(1,234.50)". A shop's "(12)" or "($12.00)" is none.
_LOSS = re.compile(
    rf"{_PREFIX}\(\d[\d ',.]*\)|\(\d[\d ',.]*\) ?{CURRENCY}|\(\d{{1,3}}(?:[ ',.]\d{{3}})+[.,]\d\d\)"
)
_AMOUNT = re.compile(
    r"""
    (?: \d{1,3} (?:[ ']\d{3}(?!\d))+ | \d+ | (?<![\w.,])(?=[.,]\d) )
    (?: [.,]\d+ )*
    (?: (?<=[.,]\d{3}),\ \d\d(?!\d) | [.,]\ \d\d(?=\ ?(?:[€$£]|zł|Kč|$)) )?  # cents set apart
    """,
    re.VERBOSE,
)
# Where the parts of a price are in elements of their own: "$24 .99", "1, 299 €".
_STRAY_SPACE = re.compile(
    r" (?:(?<=\d )(?=[.,]\d\d(?!\d))|(?<=\d[.,] )(?<!\d{3}[.,] )(?=\d{3}(?:[.,]\d\d)? ?[€$£]))"
)
_SHORT_MILLIONS = re.compile(r"(?<=\d)m\b")
_CENTS_AFTER_EURO = re.compile(r" ?€ ?(\d\d)(?![\d%]|[.,]\d| ?[€%])")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})|[1-9]\d{0,3}(?:_\d{4})+")

_CHINESE_DIGITS = {letter: value for value, letter in enumerate("〇一二三四五六七八九")} | {
    "零": 0,
    "两": 2,
    "兩": 2,
}
_SMALL_UNITS = {"十": 10, "百": 100, "千": 1000, "천": 1000}
_LARGE_UNITS = {"万": 10**4, "萬": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8, "兆": 10**12}
_UNITS = "".join(_SMALL_UNITS | _LARGE_UNITS)
CHINESE_NUMERAL = f"[{''.join(_CHINESE_DIGITS)}十][{''.join(_CHINESE_DIGITS)}十百千万萬亿億]{{0,30}}"
_ONLY_CHINESE = re.compile(f"(?:约|約)?({CHINESE_NUMERAL})[元円个個人次]?")
_UNITS_AFTER = re.compile(
    rf" ?[多余]?[{_UNITS}]{{1,3}}(?![克米瓦卡帕赫分])"  # 千克 is a kilogram
    rf"(?:\d{{1,4}}[{_UNITS}]{{1,3}}| \d{{1,4}}[천만])*(?:\d{{1,4}}(?![\d.]))?"
)
_SCALE_WORDS = {
    10**3: r"[kK](?![\w/])| ?(?i:thousand|тыс|тис|tsd|tys|mil|ribu|rb|nghìn)\b",
    10**4: r"[wW](?=\+|\ ?(?:播放|阅读|粉丝|点赞|浏览|评论|人|次))",
    10**5: r" ?(?i:lakhs?|lacs?)\b",
    10**6: r"M(?![\w/])| ?(?i:million(?:s|en)?|mill[oó]n(?:es)?|milion[ei]|mio|mln|mn|млн|juta|triệu)\b",
    10**7: r" ?(?i:crores?)\b",
    10**9: r"B(?![\w/])| ?(?i:billions?|bn|milliard(?:s|en?)?|mrd|mld|млрд|tỷ)\b",
    10**12: r" ?(?i:trillions?|трлн)\b",
}
_SCALE_AFTER = re.compile("|".join(f"({words})" for words in _SCALE_WORDS.values()))

_DECIMAL_COMMA = re.compile(
    "af|az|be|bg|bs|ca|cs|da|de|el|es|et|eu|fi|fr|gl|hr|hu|hy|id|is|it|ka|kk|lt|lv|mk|nb|nl|nn|no|pl|pt|ro|ru"
    "|sk|sl|sq|sr|sv|tr|uk|uz|vi"
)
_DECIMAL_POINT_REGIONS = re.compile("(de|it)-(ch|li)|es-(mx|us|419|do|gt|hn|ni|pa|pe|pr|sv)")


def plain_digits(text: str) -> str:
    """The text with ASCII digits, ordinary spaces and no full-width forms."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _NOT_DIGITS.sub(" ", text).translate(_LOOK_ALIKES))
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return " ".join(text.split())


def read_number(text: str, locale: str | None = None) -> int | float | None:
    """The first amount in the text; a price goes before a count or a percentage. None if there is none.

    The locale only settles whether the mark in "1.234" or "1,234" is a decimal one.
    """
    if plain := _PLAIN.fullmatch(text):
        return int(plain[1]) if plain[1] else float(plain[2].replace(",", ""))
    text = text[:_LONGEST_TEXT]
    if not text.isascii() and (fraction := _WITH_FRACTION.match(text)):
        return (-1 if fraction[1] else 1) * (int(fraction[2] or 0) + unicodedata.numeric(fraction[3]))
    text = plain_digits(text if text.isascii() else _SPACE_AFTER_MINUS_SIGN.sub(r"\1", text))
    if "/" in text and (fraction := _MIXED_FRACTION.match(text)):
        return (-1 if fraction[1] else 1) * float(int(fraction[2]) + Fraction(fraction[3]))
    if " " in text:
        text = _STRAY_SPACE.sub("", text)
    if _SCIENTIFIC.fullmatch(text):
        return float(text)
    if amount := _likeliest_amount(text):
        return _value(text, amount, locale)
    numeral = _ONLY_CHINESE.fullmatch(text)
    return int(chinese_value(numeral[1])) if numeral else None


def _likeliest_amount(text: str) -> re.Match[str] | None:
    count: re.Match[str] | None = None
    percentage: re.Match[str] | None = None
    for amount in _AMOUNT.finditer(text):
        if text.startswith(("%", " %"), amount.end()):
            percentage = percentage or amount
        elif _is_price(text, amount):
            # The "10" of "10 - 20 €" is as much a price as the "20".
            starts_range = count and text[count.end() : amount.start()].strip() in (
                "-",
                "~",
                "to",
                "à",
                "bis",
            )
            return count if starts_range else amount
        elif count is None:
            if not amount[0].isdigit():
                return amount
            count = amount
    return count or percentage


def _before(text: str, amount: re.Match[str]) -> tuple[str, int, int]:
    return text, max(0, amount.start() - 10), amount.start()


def _is_price(text: str, amount: re.Match[str]) -> bool:
    return bool(_CURRENCY_BEFORE.search(*_before(text, amount)) or _CURRENCY_AFTER.match(text, amount.end()))


def _is_negative(text: str, amount: re.Match[str]) -> bool:
    if _MINUS_BEFORE.search(*_before(text, amount)) or _MINUS_AFTER.match(text, amount.end()):
        return True
    spaced = _SPACED_MINUS.search(*_before(text, amount))
    return bool(
        spaced
        and (spaced[1] or spaced[2] or _is_price(text, amount) or text[amount.end() :] in ("", "%", " %"))
    )


def _value(text: str, amount: re.Match[str], locale: str | None) -> int | float | None:
    if len(amount[0]) > _MOST_DIGITS:
        return None
    end = amount.end()
    if _SHORT_MILLIONS.match(text, end) and _is_price(text, amount):  # £5m, unlike 5m, is no length
        text = f"{text[:end]}M{text[end + 1 :]}"
    units, scale = _UNITS_AFTER.match(text, end), _SCALE_AFTER.match(text, end)
    digits = _without_grouping(text, amount, "." if units else decimal_mark_of(locale), bool(scale))
    if digits is None:
        return None
    sign = (
        -1 if ("-" in text and _is_negative(text, amount)) or ("(" in text and _LOSS.fullmatch(text)) else 1
    )
    if units or scale:
        factor = list(_SCALE_WORDS)[(scale.lastindex or 1) - 1] if scale else 1
        exact = sign * (chinese_value(digits + units[0][:60]) if units else Decimal(digits) * factor)
        return int(exact) if exact == exact.to_integral_value() else float(exact)
    if "." not in digits and (cents := _CENTS_AFTER_EURO.match(text, end)):
        digits += f".{cents[1]}"
    return sign * (float(digits) if "." in digits else int(digits))


def _without_grouping(text: str, amount: re.Match[str], decimal_mark: str | None, scaled: bool) -> str | None:
    """Digits with at most a decimal point, or None if the marks make no number, as in a date."""
    written = amount[0].replace(", ", ",").replace(". ", ".")
    last = max(written.rfind("."), written.rfind(","))
    if last < 0:
        return written.replace(" ", "").replace("'", "")
    mark, whole, fraction = written[last], written[:last], written[last + 1 :]
    if mark in whole:
        # Some shops print 1.234.56.
        is_decimal = len(fraction) == 2
    elif len(fraction) != 3 or not whole.isdigit() or len(whole) > 3 or whole[0] == "0":
        is_decimal = True
    elif mark == "," and re.search(r"(?<!R)[$£¥] ?$", text[max(0, amount.start() - 3) : amount.start()]):
        is_decimal = False
    elif decimal_mark:
        is_decimal = mark == decimal_mark
    else:
        # Alone, 3.142 is a measurement as a program prints it, and 1.500 is not.
        is_decimal = mark == "." and (scaled or (text.lstrip("-") == written and fraction[-1] != "0"))
    groups = re.sub(r"\D", "_", whole if is_decimal else written)
    if "_" in groups and not _GROUPED.fullmatch(groups):
        return None
    return (groups.replace("_", "") or "0") + (f".{fraction}" if is_decimal else "")


@lru_cache(maxsize=256)
def decimal_mark_of(locale: str | None) -> str | None:
    if not locale:
        return None
    tag = locale.lower().replace("_", "-")
    has_comma = _DECIMAL_COMMA.fullmatch(tag.partition("-")[0]) and not _DECIMAL_POINT_REGIONS.match(tag)
    return "," if has_comma else "."


def chinese_value(text: str) -> Decimal:
    """The value of "三千五百", "二〇二四", "3.5万" or "1亿2000万"."""
    total = section = number = Decimal(0)
    last_unit = largest = digits = 0
    for token in re.findall(r"[0-9.]+|.", text):
        if token in _SMALL_UNITS:
            last_unit = _SMALL_UNITS[token]
            section, number, digits = section + (number if digits else 1) * last_unit, Decimal(0), 0
        elif token in _LARGE_UNITS:
            last_unit = _LARGE_UNITS[token]
            part = section + number
            total = (total + part) * last_unit if last_unit > largest else total + part * last_unit
            largest, section, number, digits = max(largest, last_unit), Decimal(0), Decimal(0), 0
        elif token in _CHINESE_DIGITS:
            number, digits = number * 10 + _CHINESE_DIGITS[token], digits + 1
        elif token[0].isdigit():
            number, digits = Decimal(token), len(token)
    if digits == 1 and last_unit:  # 两万五 is 25,000
        number *= last_unit // 10
    return total + section + number
