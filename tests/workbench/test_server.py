import json
import os
import subprocess
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from tests.support import BIN, ENV


def test_only_loopback_with_the_right_host_and_token(workbench, tmp_path):
    bench = workbench("new.yaml")
    (listener,) = psutil.Process(bench.process.pid).net_connections()
    assert listener.laddr.ip == "127.0.0.1"
    save = json.dumps({"text": "start: x", "version": None})
    port = bench.host.partition(":")[2]
    refused = [
        bench.ask("/"),
        bench.ask("/wrong/main.js"),
        bench.ask("/%C3%A9/api/save", save),
        bench.ask(bench.path, Host=f"shop.example:{port}"),
        bench.ask(f"{bench.path}api/save", save, Host="127.0.0.1:1"),
        bench.ask(f"{bench.path}api/save", save, Origin="http://shop.example"),
    ]
    assert {response.status for response in refused} == {403}
    assert not (tmp_path / "new.yaml").exists()

    assert bench.ask(bench.path, Host=f"localhost:{port}").status == 200
    assert "sandbox" in bench.ask(f"{bench.path}page.html").getheader("Content-Security-Policy")
    files_host = f"files.localhost:{port}"
    assert bench.ask(bench.path, Host=files_host).status == 404
    assert bench.ask(f"{bench.path}api/save", save, Host=files_host).status == 404
    assert bench.ask(f"{bench.path}..%2Fapp.py").status == 404
    assert bench.ask(f"{bench.path}api/close", "{}").status == 404
    assert bench.ask(f"{bench.path}api/save", "[").status == 400
    assert bench.call("load", text="", url="") == {"url": ""}
    assert "http" in bench.call("load", text="", url=f"file://{tmp_path}")["failure"]


def test_the_browser_is_sent_an_address_that_works_once(tmp_path):
    sent = tmp_path / "sent"
    os.mkfifo(sent)
    opener = tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{sent}"\n')
    opener.chmod(0o700)
    ours, terminal = os.openpty()
    command = [BIN / "scrapekit", "workbench", "new.yaml"]
    env = ENV | {"BROWSER": str(opener)}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=terminal) as process:
        try:
            address = sent.read_text().strip()
            direct = build_opener(ProxyHandler({}))
            with direct.open(address) as response:
                assert response.url in os.read(ours, 1000).decode()
                assert not response.url.startswith(address)
            with pytest.raises(HTTPError, match="403"):
                direct.open(address)
        finally:
            process.terminate()
    os.close(ours)
    os.close(terminal)


def test_a_run_that_never_ends_or_exits_costs_only_itself(workbench):
    bench = workbench("new.py", "-s", "SCRAPEKIT_WORKBENCH_TIMEOUT=2")

    def run(text):
        return bench.call("run", text=text, step="start", may_run_code=True)

    assert run("while True: pass") == {"error": "this did not finish within 2 s"}
    # On a crowded machine, these two may run out of time as well.
    assert "this " in run("import os; os._exit(1)")["error"]
    results = (run("def") for _ in range(50))
    assert next(own for own in results if "error" not in own)["problems"][0]["line"] == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["notes.txt"], "not a known definition"),
        (["latin.yaml"], "not UTF-8"),
        (["folder.yaml"], "cannot read this file"),
        (["new.yaml", "ftp://127.0.0.1/"], "Invalid value for URL"),
    ],
)
def test_what_cannot_be_opened(scrapekit, write, tmp_path, arguments, said):
    write("latin.yaml", b"start: caf\xe9")
    (tmp_path / "folder.yaml").mkdir()
    done = scrapekit("workbench", *arguments)
    assert (done.status, said in done.log) == (2, True), done.log
