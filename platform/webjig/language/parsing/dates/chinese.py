"""Chinese dates, and the Japanese and Korean ones of the same build, rewritten as English ones."""

import re

from webjig.language.parsing.dates.days import MONTHS
from webjig.language.parsing.numbers import CHINESE_NUMERAL, chinese_value

_IDEOGRAPH = re.compile("[\u3007\u4e00-\u9fff\uac00-\ud7a3]")
_WEEKDAY = re.compile(
    r"(?:星期|礼拜|禮拜|(?<![\d一两兩])[周週])[一二三四五六日天]|.(?:曜日|요일)|\([月火水木金土日월화수목금토일]\)"
)
_NUMERAL = re.compile(f"{CHINESE_NUMERAL}(?=[个個]?[年月日号號天周週星小时時点點分秒半])")
_ERA = re.compile(r"(令和|平成|昭和|民國|民国) ?(\d{1,3}|元)(?= ?年)")
_ERA_STARTS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_UNITS = {
    "year": "年|년",
    "month": "[个個ヶかカヵケ]?月|개월|달",
    "week": "[个個]?(?:星期|礼拜)|週間|[周週]|주일?",
    "day": "天|日|일",
    "hour": "[个個]?(?:小时|小時|钟头)|時間|시간",
    "minute": "分[钟鐘]?|분",
    "second": "秒[钟鐘]?|초",
}
_COUNT = r"(\d+(?:\.\d+)?|半) ?([个個]半)?多? ?"
_AMOUNT = re.compile(rf"{_COUNT}(?:{'|'.join(f'(?P<{name}>{unit})' for name, unit in _UNITS.items())})(半)?")
_SPAN = re.compile(
    rf"(?<![\d.])(?:{_COUNT}(?:{'|'.join(_UNITS.values())})[半多]?[ ,、]*){{1,7}}[以之]?(?P<way>[前后後전후])"
)
_DAY = re.compile(r"(?<!\d)(?:(\d{4}|\d\d) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?)(?: ?[日号號일]|(?![\d:]))")
_HALF_OF_DAY = "凌晨|清晨|早上|早晨|上午|午前|오전|中午|下午|午後|傍晚|晚上|晚间|夜里|晚|오후"
_NIGHT = ("晚上", "晚间", "夜里", "晚")  # it goes on past midnight
_CLOCK = re.compile(
    rf"(?:({_HALF_OF_DAY}) ?)?(?<![\d:+-])(\d\d?)"
    r"(?:(:\d\d(?::\d\d)?)| ?[时時点點시](?![間간])[钟鐘整]?(?: ?(\d\d?|半)[分분]?(?: ?(\d\d?)[秒초])?)?)"
)
_WORDS = {
    "刚刚|剛剛|刚才|剛才|たった今|방금(?: 전)?": "now",
    "大前天": "3 days ago",
    "前天|一昨日|그저께": "2 days ago",
    "昨[天日]|昨(?=晚)|어제": "1 day ago",
    "今[天日]|今(?=晚)|本日|오늘": "0 days ago",
    "明[天日]|明(?=晚)|내일": "1 day later",
    "[后後]天|明後日": "2 days later",
}
_LABEL = re.compile("(?:最后|最後)?(?:发布|發布|發佈|发表|發表|更新|编辑|編輯)(?:时间|時間|日期|于|於)?:?")


def without_chinese(text: str) -> str:
    if not _IDEOGRAPH.search(text):
        return text
    text = _WEEKDAY.sub(" ", _LABEL.sub(" ", text))
    text = _NUMERAL.sub(lambda numeral: str(chinese_value(numeral[0])), text)
    text = _ERA.sub(lambda era: str(_ERA_STARTS[era[1]] + int(era[2].replace("元", "1"))), text)
    text = _DAY.sub(_english_day, text)
    text = _SPAN.sub(_english_span, text)
    for words, english in _WORDS.items():
        # In a longer run of characters, 今日 is part of a name or a headline.
        text = re.sub(rf"(?<![\u4e00-\u9fff])(?:{words})(?=\W|\d|$|{_HALF_OF_DAY})", f" {english} ", text)
    return " ".join(_CLOCK.sub(_english_clock, text).split())


def _english_day(found: re.Match[str]) -> str:
    year, month, day = found.groups()
    if not 1 <= int(month) <= 12 or (
        found.string.startswith(("前", "后", "後"), found.end()) and len(year or "") < 4
    ):
        return found[0]
    return f" {day} {MONTHS[int(month) - 1]} {year or ''} "


def _english_span(found: re.Match[str]) -> str:
    amounts = []
    for amount in _AMOUNT.finditer(found[0]):
        count = 0.5 if amount[1] == "半" else float(amount[1]) + 0.5 * ("半" in amount[0])
        amounts.append(f"{count:g} {next(name for name in _UNITS if amount[name])}")
    return f" {' '.join(amounts)} {'ago' if found['way'] in '前전' else 'later'} "


def _english_clock(found: re.Match[str]) -> str:
    half, hour, after_hour, minute, second = found.groups()
    if after_hour and not half:
        return found[0]
    hours = int(hour)
    if half in ("凌晨", "午前", "오전"):
        hours %= 12
    elif half in _NIGHT and hours == 12:
        hours = 24 if (after_hour or minute or ":00") == ":00" else 0
    elif (
        half
        and half[0] not in "清早上"
        and (5 if half in _NIGHT else 0) <= hours < (6 if half == "中午" else 12)
    ):
        hours += 12
    minutes = 30 if minute == "半" else int(minute or 0)
    return f" {hours}{after_hour or f':{minutes:02}:{int(second or 0):02}'}"
