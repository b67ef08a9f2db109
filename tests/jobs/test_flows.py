"""A Skrapr run as a job."""

import json

from tests.support import HTML, links

JOB = {"JOBDIR": "job"}


def definition(base, **more):
    def scrape(code):
        return {"name": "Scrape", "gather": {"name": code}}

    tasks = [
        scrape("document.querySelector('h1').textContent"),
        {"name": "AddAnchorsAsTargets", "selector": "a"},
    ]
    return json.dumps(
        {
            "startup": [{"name": "Navigate", "url": f"{base}/login"}],
            "rules": [{"type": "UrlPattern", "urlPattern": ".*", "tasks": tasks}],
            "shutdown": [scrape("'end'")],
            **more,
        }
    )


def test_the_startup_is_replayed_for_its_session_and_gives_nothing_twice(
    crawls, serve, write, tree
):
    logins = []

    def login(request):
        logins.append(request)
        cookie = {"Set-Cookie": f"session={len(logins)}"}
        return 200, HTML | cookie, f"<h1>login</h1>{links('/0')}".encode()

    def page(request):
        is_in = request.headers["Cookie"] == f"session={len(logins)}"
        return tree(request) if is_in or request.path == "/robots.txt" else "<h1>out</h1>"

    tree.size = 20
    write("flow.json", definition(serve({"/login": login, "*": page}).url))
    crawls.kill_at(tree, 12, file="flow.json", **JOB)
    for _ in range(2):
        done = crawls.run(file="flow.json", **JOB)
        assert (done.status, done.values()) == (0, [*tree.names, "end", "login"]), done.log
        assert len(logins) == 2
    assert tree.served.count(0) == 1


def test_max_results_counts_across_runs(crawls, serve, write, tree):
    site = serve({"/login": f"<h1>login</h1>{links('/0')}", "*": tree})
    write("flow.json", definition(site.url, maxResults=12))
    crawls.kill_at(tree, 6, file="flow.json", **JOB)
    done = crawls.run(file="flow.json", **JOB)
    assert (done.status, len(done.items), len(set(done.values()))) == (0, 12, 12), done.log
