"""The words and arrows with which pagers label their links, in many languages."""

import re

_OLDER = (
    r"older|earlier|ältere?|oudere?|anciens?|anciennes?|antigu[ao]s|antig[ao]s|vecchi|starsze"
    r"|starší|staršie|starij[ei]|äldre|ældre|eldre|vanhemmat|régebbi|vechi|eski|старые|ранее"
    r"|παλαιότερ\w+|παλιότερ\w+|старіші|стари|vanemad|senesni|vecāk\w+|starejš\w+|antic?s|cũ hơn"
    r"|(?:posting(?:an)?|catatan) lama|أقدم|الأقدم|ישנות|ישנים"
)
_NEXT = (
    r"next|forward|weiter|vorwärts|vor|n(?:ä|ae)chste\w?|suiv(?:ante?s?)?|sig(?:uientes?)?|següent"
    r"|pr[oó]xim[ao]s?|seguinte|avançar|succ(?:essiv[aeio])?|prossim[ao]|avanti|volgende|verder"
    r"|nästa|neste|næste|næsta|seuraavat?|järgmine|nākam\w+|kitas|toliau|nast[eę]pn[aey]|dalej"
    r"|další|následující|ďalš(?:ia|ie|í)|ďalej|nasledujúc\w|slj?edeć\w|naslednj\w|naprej"
    r"|következő|tovább|următo\w+|înainte|sonraki|ileri|след|следующ\w+|следващ\w+|следећ\w"
    r"|далее|дальше|впер[её]д|напред|наступн\w+|далі|επόμεν\w+|التالي\w?|بعدی?|הבא"
    r"|tiếp|sau|berikut(?:nya)?|selanjutnya|seterusnya|susunod|seguent[ei]|edasi|tālāk"
    r"|pirmyn|naredn\w|наредн\w|sledeć\w|далей|келесі|növbəti|keyingi|kế|lanjut|hurrengoa"
    r"|tjetra|nesaf|შემდეგი|հաջորդ|اگلا"
)
# These scripts have no spaces between words, or marks that `\b` takes for the end of one.
_NEXT_UNSPACED = (
    r"下一?[页頁]|[后後]一?[页頁]|次の?ページ|次へ|次の\d+|^\W*次\W*$|다음|ถัดไป|अगल|পরবর্তী"
    r"|[较較][早旧舊]的?|過去の|古い|เก่ากว่า|அடுத்த|తదుపరి|पुढील"
)
# What may stand beside such a word, if the link is to say nothing else.
_FILLERS = re.compile(
    r"\b(?:go|to|the|of|view|show|see|load|pages?|posts|entries|articles|results|items|stories"
    r"|zur|seite|beiträge|einträge|la|plus|más|mais|più|p[aá]gina|entradas|postagens|berichten"
    r"|strona|str[aá]n\w+|sid[ae]n?|sivu|oldal|sayfa|страниц\w|записи|сторінка|σελίδα|trang"
    r"|halaman|الصفحة|صفحه|products|records|listings|news|reviews|comments|messages|set|die"
    r"|les|artikel|ergebnisse|treffer|résultats|billets|resultados|artículos|mensagens|post(?= più)"
    r"|articoli|risultati|wpisy|posty|příspěvky|príspevky|články|inlägg|indlæg|innlegg|artikkelit"
    r"|tekstit|bejegyzések|postări|mai|daha|yaz\u0131lar|kay\u0131tlar|сообщения|публикации|публікації"
    r"|αναρτήσεις|άρθρα|theo|bài đăng|رسائل|ל?עמוד|רשומות|יותר)\b"
    r"|[へ件]|を表示|を見る|投稿|記事|帖子|文章|博文|페이지|หน้า|บทความที่",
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
    r"\b(?:neuere?|nieuwere?|récents|recientes|recent(?:es|i)|nowsze|novější|nyare|nyere"
    r"|prev(?:ious)?|back|newer|zurück|vorherige\w?|vorige|précédente?s?|anterior(?:es)?"
    r"|precedent[ei]|poprzedni\w?|předchozí|önceki|пред(?:ыдущ\w+)?|назад)\b"
    r"|上一?[页頁]|前の|前へ|이전",
    re.I,
)
# An end of the list, or a step through something else than its pages.
SAYS_ELSEWHERE = re.compile(
    r"\b(?:last|first|end|oldest|letzte\w?|ende|laatste|derni(?:er|ère)|fin|[uú]ltim[ao]|ostatnia"
    r"|poslední|sista|последн\w+|конец|all|months?|weeks?|days?|years?|monat|mois|slide"
    r"|thread|topic|thema|sujet|tema|tópico|argomento|onderwerp|wątek|konu|тема)\b"
    r"|[末尾][页頁]|最[後后]|마지막",
    re.I,
)
_RIGHT = r"[>\u203a»→⇒⟩⟶⇨➔➜➝➞➡➤⮕\u276f\u276d▶►▸▷〉》≫\uff1e]\ufe0e?\ufe0f?"
RIGHT_ARROW = re.compile(rf"[\[(]? ?(?:{_RIGHT} ?){{1,3}}[\])]?|[-=\u2013\u2014]+>")
LEFT_ARROW = re.compile(r"[<\u2039«←⇐⟨⟵\u276e◀◄◂〈《≪\uff1c]")

# These are for classes, ids and the names of pictures.
NAMES_NEXT = re.compile(
    r"next(?!-?gen)|forward|(?<![a-z])(?:older|nxt|fwd)|weiter|suivant|siguiente|volgende|proxim[ao]"
    r"|(?:chevron|angle|arrow|arr|caret|triangle)[-_]?r(?:ight|(?![a-z]))|right[-_]?(?:arrow|open)",
    re.I,
)
NAMES_MORE = re.compile(r"load[-_]?more|infinite", re.I)
NAMES_PAGER = re.compile(r"pag(?:er|in|enavi|e[-_]?(?:nav|num|link|list|bar)|es\b)|\bpage\b", re.I)
NAMES_SLIDES = re.compile(r"carousel|slide|swiper|slick|calendar|datepick", re.I)


def says_only_next(text: str) -> bool:
    """Whether a text names the next page, and does not merely have such a word in it.

    >>> [says_only_next(text) for text in ("Go to next page", "Next 20 »", "Next steps")]
    [True, True, False]
    """
    if not SAYS_NEXT.search(text):
        return False
    rest = _FILLERS.sub("", SAYS_NEXT.sub("", text))
    # A count is followed by what the list holds, as in "Next 20 jobs". "Vor 2 Tagen" is a time.
    if not re.search(r"\bvor\b", text, re.I):
        rest = re.sub(r"\b\d{2,3} +\w+", "", rest, count=1)
    return not re.search(r"[^\W\d_]", rest)
