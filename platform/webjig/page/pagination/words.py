"""What pagers say, in words, arrows and class names."""

import re

from turbohtml import Element

from webjig.page.text import text_of

_OLDER_WORDS = (
    r"older|less recent|ältere|anciens|antigu?[oa]s|vecchi[oe]?|oudere?|starsze|starší|äldre|ældre|eldre|vanhemmat"
    r"|старые"
)
_NEXT_WORDS = (
    rf"{_OLDER_WORDS}|next|forward|weiter|vor|vorwärts|nächste[rs]?|naechste|suiv(?:ante?s?)?|sig(?:uientes?)?"
    r"|pr[oó]xim[oa]s?|seguinte|següent|avançar|adelante|succ(?:essiv[oaei])?|prossim[oa]"
    r"|avanti|volgende|verder|następn[aey]|dalej|další|následující|ďalšia|ďalej"
    r"|nasledujúca|nästa|næste|neste|næsta|seuraavat?|järgmine|nākamā|kitas|toliau"
    r"|következő|tovább|urm[aă]toare?a?|următorul|înainte|sonraki|ileri|berikut(?:nya)?|selanjutnya|seterusnya|tiếp|sau"
    r"|slj?edeć[ai]|dalje|naslednja|naprej|επόμεν\w+|далее|дальше|далі|след(?:ующ\w+|ващ\w+|ећа)?|наступна|впер[её]д"
    r"|напред|التالي[ةه]?|التالى|بعدی?|הבא|ถัดไป|หน้าถัดไป|ต่อไป|अगला|পরবর্তী"
)
_PAGE_WORDS = (
    r"go|to|the|show|view|see|pages?|results?|posts|entries|articles|items|products|topics|stories|threads|records|set"
    r"|load|commits|messages|changes|revisions"
    r"|of|ctrl|\d+|zur|eine|seite|blättern|beiträge|einträge|aller|ir|vai|a|à|la|alla|para|p[aá]gina|pag|naar|de"
    r"|entradas|m[aá]i?s|postagens|messages|plus|post|più|berichten|strona|strana|stranica|stránka|sida|side|sivu|oldal"
    r"|sayfa|halaman|trang|theo|на|страниц[ау]|сторінка|σελίδα|الصفحة|صفحه|עמוד|לעמוד"
)
# "Next post" leads to one other thing, and "next month" to another list.
OTHER_THING = re.compile(
    r"(?i)\b(?:post|entry|article|story|product|item|topic|thread|image|photo|picture|video|slide|step|day|week|month"
    r"|year|comments|beitrag|artikel|thema|bild|monat|produit|produkt|producto|entrada|articolo|тема|статья|запись|товар)\b"
)
NEXT = re.compile(
    rf"(?i)(?:(?:{_PAGE_WORDS}) )*(?:{_NEXT_WORDS})(?: (?:{_PAGE_WORDS}|{_NEXT_WORDS}))*"
    r"|(?:next page|nächste seite|page suivante) .*|[下后後]一?[页頁]|次へ?(?:進む)?|다음(?: ?페이지|으로| ?\d+개)?"
    r"|次の? ?(?:ページ|頁|\d+ ?件)(?:へ|に進む|を見る|を表示)?"
)
STARTS_AS_NEXT = re.compile(rf"(?i)(?:{_NEXT_WORDS}|continued?)(?: \S+){{0,4}}")  # "Next 20 cars"
PREVIOUS = re.compile(
    r"(?i)\b(?:prev(?:ious)?|newer|back|first|last|end|zurück|vorherige|neuere|erste|letzte|ende|précédente?|dernière"
    r"|fin|anterior|últim[oa]|precedente|ultima|vorige|laatste|poprzednia|ostatnia|poslední|назад|предыдущая|последняя"
    r"|конец)\b|[上前]一?[页頁]|前へ|最後|[尾末首][页頁]|이전|마지막"
)
# Blogs go back in time.
EARLIER_POSTS = re.compile(
    r"(?i)(?:previous|earlier) (?:entries|posts|articles)|предыдущие (?:записи|\d+)|(?:articles|billets) précédents"
    r"|(?:entradas|posts|artigos) anteriores|(?:articoli|post) precedenti|frühere (?:beiträge|einträge)"
    r"|過去の(?:投稿|記事)"
)
OLDER = re.compile(rf"(?i)\b(?:{_OLDER_WORDS})\b")
MORE = re.compile(
    r"(?i)(?:(?:load|show|view|see) )?(?:\d+ )?more(?: (?:results|posts|items|products|stories|articles|topics))?"
    r"|(?:load|show) (?:\d+ )?more \w+|(?:mehr|weitere)(?: \w+)? (?:laden|anzeigen)"
    r"|(?:voir|afficher|charger) plus(?: de \w+)?|(?:ver|cargar|carregar|mostrar) m[aá]i?s(?: \w+)?"
    r"|(?:carica|mostra) altr[io]|meer (?:laden|tonen)|(?:toon|laad) meer|(?:pokaż|załaduj) więcej|visa fler|vis flere"
    r"|daha fazla(?: göster| yükle)?|xem thêm|(?:показать|загрузить) ещ[её](?: \d+)?"
    r"|(?:加载|查看)更多|もっと見る|더 ?보기"
)
ARROW = re.compile(r"[-=]{0,2}[›»>→⟩❯❭▶►▸▹▷⇒⇨➔➜➝➞➡⟶⮕〉〉＞≫]{1,3}\ufe0f?")
# The text of an icon font's glyph.
LIGATURE = re.compile(r"(?:keyboard_)?(?:chevron|arrow)_(?:right|forward)\w*|navigate_next|[\ue000-\uf8ff]")
NEXT_CLASS = re.compile(
    r"(?i:(?<![a-z])(?:next|older|forward|suivant|siguiente|weiter|nxt))|[a-z]Next|(?:page|pager|btn|nav|link|go)next"
)
PREVIOUS_CLASS = re.compile(r"(?i)prev|newer")
RIGHT_ICON = re.compile(
    r"(?i)(?:chevron|angle|arrow|arr|caret|triangle)[-_]?(?:double[-_]|circle[-_])?(?:right|forward|r\b)"
    r"|right[-_]?(?:arrow|open|chevron)|(?:icon|page|pager)[-_]right|right\.(?:gif|png|svg)|next|forward"
    r"|(?:pfeil|fleche|flecha|freccia)[-_]?(?:re|dr|de|dx)|weiter|suivant|siguiente"
)
PAGER = re.compile(
    r"(?i)pag(?:er|ina|ing|enav|elink|e[-_]?(?:num|nav|link|list|bar|item|control|select))|(?<![a-z])pages\b"
    r"|seiten|blaetter|strankovani|stronicowanie|sayfalama|load[-_]?more"
)
WIDGET = re.compile(
    r"(?i)calendar|datepicker|carousel|slider|slideshow|slick|swiper|lightbox|breadcrumb|owl-"
)
CURRENT = re.compile(r"(?i)(?<![a-z])(?<!not.)(?:current|active|selected|cur|this-?page|on\b|now\b)")


def label_of(element: Element) -> str:
    """Its words, without arrows, icons and punctuation."""
    text = LIGATURE.sub(" ", text_of(element) or (element.attr("value") or "") * (element.tag == "input"))
    return " ".join(re.findall(r"[^\s!-/:-@\[-`{-¿\u2000-\u2bff\u3008-\u3011＜＞\ufe0f]+", text))


def descriptions_of(link: Element) -> list[str]:
    """What tooltips and screen readers call it."""
    holders = (link, *link.select("img, svg, [title], [aria-label]")[:2])
    names = ("title", "aria-label", "alt", "data-original-title")
    texts = [each.attr(name) for each in holders for name in names]
    texts += [each.text for each in link.select("svg title")[:1]]
    return [" ".join(re.findall(r"\w+", text)) for text in texts if text]


def says_more(element: Element) -> bool:
    return bool(MORE.fullmatch(label_of(element)))


def says_next(element: Element) -> bool:
    labels = [label_of(element), *descriptions_of(element)]
    if any(STARTS_AS_NEXT.fullmatch(label) and OTHER_THING.search(label) for label in labels):
        return False
    return any(map(NEXT.fullmatch, labels))
