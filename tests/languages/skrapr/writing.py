"""Short ways to write tasks."""


def task(name, **properties):
    return {"name": name, **properties}


def go(path, **properties):
    return task("Navigate", url="{{BASE}}" + path, **properties)


def scrape(**gather):
    return task("Scrape", gather=gather)


def say(name):
    return scrape(name=repr(name))


def click(selector, **properties):
    return task("ClickDomElement", selector=selector, **properties)


def each(selector, *templates, **properties):
    return task("TemplatedSubFlow", selector=selector, taskTemplates=templates, **properties)


def each_link(selector, *templates):
    return each(selector, task("Navigate", url="{{href}}"), *templates)


def each_of(script, *templates):
    return task("TemplatedScriptedSubFlow", script=script, taskTemplates=templates)


def queue(selector="a"):
    return task("AddAnchorsAsTargets", selector=selector)


def rule(pattern, *tasks, **properties):
    return {"type": "UrlPattern", "urlPattern": pattern, "tasks": tasks, **properties}


WHERE = scrape(name="location.pathname")
