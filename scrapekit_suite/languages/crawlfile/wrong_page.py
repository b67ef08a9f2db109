"""Knows the pages that sites send with status 200 in place of the one that was asked for."""
# ruff: noqa: RUF001

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import urlsplit

from scrapekit_suite.core.html import Node
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.reading import Reading

BOT_CHECK = "a bot check or an error page"
NOT_FOUND = 'a page that says "not found", with status 200'
# On a longer page, only the headings count.
_SHORT_PAGE = 1000
_BOT_CHECK_WORDS = (
    r"captcha|checking (?:your|the) (?:browser|connection)|(?:just a|one) moment(?:[.,…]|$)"
    r"|(?:are|that) you(?:'re| are)? (?:not )?(?:a )?(?:human|robot|bot)|not a (?:ro)?bot"
    r"|verify(?:ing)? (?:you|that)|human verification|security check|attention required"
    r"|access (?:is )?denied|request (?:was )?(?:blocked|rejected)|been blocked|403 forbidden"
    r"|unusual traffic|too many requests|rate limit|pardon our interruption"
    r"|enable (?:javascript|js|cookies)|something went wrong|try again (?:later|in)"
    r"|(?:service|temporarily) unavailable|(?:for|under) maintenance|(?:server|database) error"
    r"|bad gateway|gateway time-?out|error (?:has )?occurred|error establishing"
    # German and Dutch.
    r"|zugriff verweigert|zu viele anfragen|fehler (?:ist )?aufgetreten|serverfehler"
    r"|wegen wartungsarbeiten|wartungsmodus|kein roboter|später (?:noch einmal|erneut)"
    r"|toegang geweigerd|fout opgetreden|iets misgegaan|probeer het later"
    # French, Spanish, Portuguese and Italian.
    r"|accès refusé|trop de requêtes|erreur (?:est survenue|s.est produite)"
    r"|pas un robot|réessayer plus tard|acceso denegado|demasiadas solicitudes"
    r"|(?:producido|ocurrido) un error|no (?:soy|eres) un robot|acesso negado|ocorreu um erro"
    r"|não (?:sou|é) um robô|accesso negato|verificato un errore"
    # Without its subject, "in maintenance" is as often a trade: "Técnico en mantenimiento".
    r"|(?:^|\b(?:site|sitio|sito|web|page|p[áa]gina|est|está|estamos|sommes|siamo|è) )"
    r"(?:actuellement )?(?:en maintenance|en mantenimiento|em manutenção|in manutenzione)"
    # Polish, Turkish and Russian.
    r"|odmowa dostępu|wystąpił błąd|przerwa techniczna|erişim engellendi|bir hata oluştu"
    r"|доступ (?:запрещ|ограничен)|произошла ошибка|технические работы|не робот"
    r"|слишком много запросов"
    # Chinese, Japanese and Korean.
    r"|访问被拒绝|拒绝访问|访问过于频繁|系统维护中|系統維護中|服务器错误|人机验证|请稍后再试|請稍後再試"
    r"|アクセスが拒否|エラーが発生|メンテナンス中|ロボットではありません"
    r"|접근이 거부|오류가 발생|점검 중"
)
# A whole title or heading.
_NOT_FOUND_WORDS = (
    r"(?:(?:error|fehler|erreur|erro|errore|fout|błąd|hata|ошибка) )?(?:404|(?:404\W*)?(?:\w+ )?"
    r"(?:not found|nicht gefunden|niet gevonden|introuvable|non trouvée?|no encontrad[ao]"
    r"|não encontrad[ao]|non trovat[ao]|nie znaleziono strony|bulunamadı|не найдена?"
    r"|页面不存在|页面未找到|找不到(?:页面|網頁|頁面)|ページが見つかりません(?:でした)?"
    r"|페이지를 찾을 수 없습니다)\W*)"
)
_NOTHING_FOUND_WORDS = (
    r"\bno (?:more|further|match|result|item|product|post|entr|row|record|comment|data)"
    r"|nothing (?:found|here|more|to|on sale|left)|not found|\b404\b|\b0 results"
    r"|end of (?:the )?(?:list|result)"
    r"|keine (?:weiteren|treffer|ergebnisse|produkte|artikel|einträge)|nichts gefunden"
    r"|geen (?:resultaten|producten)|niets gevonden|aucun (?:résultat|produit|article)"
    r"|no hay (?:más|resultados|productos)|sin resultados|no se (?:han )?encontra"
    r"|nenhum (?:resultado|produto)|nessun (?:risultato|prodotto)|brak (?:wyników|produktów)"
    r"|sonuç bulunamadı|ничего не найдено|нет (?:результатов|товаров)"
    r"|没有(?:找到|更多)|沒有(?:找到|更多)|暂无(?:数据|商品|结果)|見つかりませんでした|結果はありません"
    r"|결과가 없습니다"
)
_DEAD_END = re.compile(
    r"\b(?:log-?[io]n|sign[-_]?in|auth|sessions?|captcha|challenge|consent|blocked|error|404)\b",
    re.IGNORECASE,
)
_LOG_IN = re.compile(r"\b(?:log|sign) ?in\b", re.IGNORECASE)
_LEAST_LINKS_OF_A_SITE = 5


@cache
def _pattern(words: str) -> re.Pattern[str]:
    """Most crawls meet no such page, and so compile none of them."""
    return re.compile(words, re.IGNORECASE)


def is_bot_check(reading: Reading) -> bool:
    """Whether a page reads like a bot check or an error."""
    return bool(_pattern(_BOT_CHECK_WORDS).search(_message_of(reading)))


def is_headed_as_bot_check(reading: Reading) -> bool:
    """Whether a short page says in its title or heading that it is a bot check or an error."""
    root = reading.root
    is_headed = any(map(_pattern(_BOT_CHECK_WORDS).search, _headings_of(reading)))
    return is_headed and isinstance(root, Node) and len(text_of(root)) < _SHORT_PAGE


def is_not_found(reading: Reading) -> bool:
    """Whether a page is headed as those with status 404 are."""
    return any(map(_pattern(_NOT_FOUND_WORDS).fullmatch, _headings_of(reading)))


def asks_to_log_in(reading: Reading) -> bool:
    root = reading.root
    has_password = isinstance(root, Node) and bool(root.select("input[type=password]"))
    return has_password or any(map(_LOG_IN.search, _headings_of(reading)))


def notice_in(reading: Reading, only_headings: bool = False) -> str | None:
    """Return what a page is, if it is no more than a short notice.

    `only_headings` is for a page that has some data, and may say "temporarily unavailable" of that.
    """
    if not reading.page.text.strip():
        return "an empty response"
    if is_not_found(reading):
        return NOT_FOUND
    if is_headed_as_bot_check(reading):
        return BOT_CHECK
    root = reading.root
    if only_headings or not isinstance(root, Node) or len(reading.page.text) >= 10 * _SHORT_PAGE:
        return None
    return BOT_CHECK if is_bot_check(reading) and len(text_of(root)) < _SHORT_PAGE else None


def may_be_notice(reading: Reading, known: Iterable[object] = ()) -> bool:
    """Whether a page is built like a notice in any language: a few words, and no menus.

    A page that shows one of the `known` values of its record is that record's own.
    """
    root = reading.root
    if not isinstance(root, Node) or len(reading.page.text) >= 10 * _SHORT_PAGE:
        return False
    text = text_of(root)
    if not text or len(text) >= _SHORT_PAGE or says_nothing_found(reading):
        return False
    has_menus = len(root.select("a[href]")) >= _LEAST_LINKS_OF_A_SITE
    return not (has_menus or any(value in text for value in known if value and type(value) is str))


def redirect_away(reading: Reading) -> str | None:
    """Return where a request was sent instead, if to a login, an error page or the home page."""
    asked = urlsplit(reading.page.visit.url)
    found = urlsplit(reading.page.url or reading.page.visit.url)
    if asked.path.rstrip("/") == found.path.rstrip("/"):
        return None
    if is_dead_end(asked.path, found.path):
        return "redirected to a login or an error page"
    return None if found.path.strip("/") or found.query else "redirected to the home page"


def is_dead_end(asked_path: str, found_path: str) -> bool:
    """Whether a redirect has led to a login or an error page."""
    return bool(_DEAD_END.search(found_path)) and not _DEAD_END.search(asked_path)


def says_nothing_found(reading: Reading) -> bool:
    return bool(_pattern(_NOTHING_FOUND_WORDS).search(_message_of(reading)))


def _headings_of(reading: Reading) -> list[str]:
    root = reading.root
    return [text_of(each) for each in root.select("title, h1")] if isinstance(root, Node) else []


def _message_of(reading: Reading) -> str:
    root = reading.root
    if not isinstance(root, Node):
        return ""
    text = text_of(root)
    headings = " ".join(element.text for element in root.select("title, h1, h2"))
    return f"{headings} {text}" if len(text) < _SHORT_PAGE else headings
