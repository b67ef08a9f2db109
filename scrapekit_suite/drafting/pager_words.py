"""The words and arrows with which pagers label their links, in many languages."""

import re

_OLDER = (
    r"older|earlier|ältere?|oudere?|anciens?|anciennes?|antigu[ao]s|antig[ao]s|vecchi|starsze"
    r"|starší|staršie|starij[ei]|äldre|ældre|eldre|vanhemmat|régebbi|vechi|eski|старые|ранее"
    r"|παλαιότερ\w+|παλιότερ\w+"
)
_NEXT = (
    r"next|forward|weiter|vorwärts|vor|n(?:ä|ae)chste\w?|suiv(?:ante?s?)?|sig(?:uientes?)?|següent"
    r"|pr[oó]xim[ao]s?|seguinte|avançar|succ(?:essiv[aeio])?|prossim[ao]|avanti|volgende|verder"
    r"|nästa|neste|næste|næsta|seuraavat?|järgmine|nākam\w+|kitas|toliau|nast[eę]pn[aey]|dalej"
    r"|další|následující|ďalš(?:ia|ie|í)|ďalej|nasledujúc\w|slj?edeć\w|naslednj\w|naprej"
    r"|következő|tovább|următo\w+|înainte|sonraki|ileri|след|следующ\w+|следващ\w+|следећ\w"
    r"|далее|дальше|впер[её]д|напред|наступн\w+|далі|επόμεν\w+|التالي\w?|بعدی?|הבא"
    r"|tiếp|sau|berikut(?:nya)?|selanjutnya|seterusnya|susunod"
)
# These scripts have no spaces between words, or marks that `\b` takes for the end of one.
_NEXT_UNSPACED = (
    r"下一?[页頁]|[后後]一?[页頁]|次の?ページ|次へ|次の\d+|^\W*次\W*$|다음|ถัดไป|अगल|পরবর্তী"
)
# What may stand beside such a word, if the link is to say nothing else.
_FILLERS = re.compile(
    r"\b(?:go|to|the|of|view|show|see|load|pages?|posts|entries|articles|results|items|stories"
    r"|zur|seite|beiträge|einträge|la|plus|más|mais|più|p[aá]gina|entradas|postagens|berichten"
    r"|strona|str[aá]n\w+|sid[ae]n?|sivu|oldal|sayfa|страниц\w|записи|сторінка|σελίδα|trang"
    r"|halaman|الصفحة|صفحه)\b|[へ件]|페이지|หน้า",
    re.I,
)

SAYS_NEXT = re.compile(rf"\b(?:{_NEXT}|{_OLDER})\b|{_NEXT_UNSPACED}", re.I)
SAYS_OLDER = re.compile(rf"\b(?:{_OLDER})\b", re.I)
SAYS_MORE = re.compile(
    r"^\W*(?:(?:load|show|view|see) )?more\b|^(?:mehr|weitere|meer)\b"
    r"|(?:voir|afficher|charger) plus"
    r"|(?:ver|cargar|carregar|mostrar) m(?:ás|ais)|(?:carica|mostra) altr|(?:pokaż|załaduj) więcej"
    r"|(?:показать|загрузить) ещ[её]|更多|もっと見る|더 ?보기",
    re.I,
)
SAYS_PREVIOUS = re.compile(
    r"\b(?:prev(?:ious)?|back|newer|zurück|vorherige\w?|vorige|précédente?s?|anterior(?:es)?"
    r"|precedent[ei]|poprzedni\w?|předchozí|önceki|пред(?:ыдущ\w+)?|назад)\b"
    r"|上一?[页頁]|前の|前へ|이전",
    re.I,
)
# An end of the list, or a step through something else than its pages.
SAYS_ELSEWHERE = re.compile(
    r"\b(?:last|first|end|oldest|letzte\w?|ende|laatste|derni(?:er|ère)|fin|[uú]ltim[ao]|ostatnia"
    r"|poslední|sista|последн\w+|конец|month|week|day|year|monat|mois|thread|topic|thema|slide)\b"
    r"|[末尾][页頁]|最[後后]|마지막",
    re.I,
)
RIGHT_ARROW = re.compile(r"[>\u203a»→⇒⟩⟶➔➜\u276f▶►▸〉》≫\uff1e]{1,2}|[-=]+>")
LEFT_ARROW = re.compile(r"[<\u2039«←⇐⟨⟵\u276e◀◄◂〈《≪\uff1c]")

# These are for classes, ids and the names of pictures.
NAMES_NEXT = re.compile(
    r"next(?!-?gen)|forward|(?<![a-z])older|weiter|suivant|siguiente|volgende"
    r"|(?:chevron|angle|arrow|caret)[-_]?right|right[-_]?arrow",
    re.I,
)
NAMES_PAGER = re.compile(r"pag(?:er|in|enavi|e[-_]?(?:nav|num|link|list|bar)|es\b)|\bpage\b", re.I)
NAMES_SLIDES = re.compile(r"carousel|slide|swiper|slick|calendar|datepick", re.I)


def says_only_next(text: str) -> bool:
    """Whether a text names the next page, and does not merely have such a word in it.

    >>> [says_only_next(text) for text in ("Go to next page", "Next 20 »", "Next steps")]
    [True, True, False]
    """
    rest, count = SAYS_NEXT.subn("", text)
    return count > 0 and not re.search(r"[^\W\d_]", _FILLERS.sub("", rest))
