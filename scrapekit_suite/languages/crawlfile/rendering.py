"""`render`: how a page is loaded in a browser."""

from scrapekit_suite.core.model import Rendering
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.crawlfile import markup, schema


def compile_render(keys: schema.Render | None, problems: Problems) -> Rendering | None:
    if keys is None or keys.short is False:
        return None
    if keys.wait is None:
        return {}
    with problems.catch(keys.wait.position, "write CSS for an element, such as div.price"):
        if markup.is_xpath(keys.wait.text) or "::" in keys.wait.text:
            raise ValueError("'wait' takes plain CSS")
        markup.css(keys.wait.text)
    return {"wait": keys.wait.text}
