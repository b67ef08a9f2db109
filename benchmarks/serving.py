"""The sites that the benchmarks crawl, served by nginx so that they are never the slow side."""

import contextlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
POSTGRES_MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")


def build_site(kind, size, folder, seed):
    """Return the folder to serve and the path to start at. `size` counts products, or manuals."""
    if kind == "shop":
        options = [f"--products={size}", f"--seed={seed}"]
        subprocess.run([sys.executable, HERE / "shop_site.py", folder, *options], check=True)
        return folder, "/list/1.html"
    if size == 1:
        return POSTGRES_MANUAL, "/index.html"
    for copy in range(size):
        shutil.copytree(POSTGRES_MANUAL, folder / str(copy))
    links = "".join(f'<a href="{copy}/index.html">{copy}</a>' for copy in range(size))
    (folder / "index.html").write_text(f"<title>Manuals</title><h1>Manuals</h1><p>{links}</p>")
    return folder, "/index.html"


@contextlib.contextmanager
def serve_folder(folder, certificate=None):
    """Serve a folder on loopback, and yield its origin. With a certificate, by TLS and gzip."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as work:
        temp_paths = " ".join(
            f"{kind}_temp_path {work}/{kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        secure = f" ssl; gzip on; ssl_certificate {certificate}; ssl_certificate_key {certificate}"
        Path(work, "conf").write_text(
            f"daemon off; master_process off; pid {work}/pid; events {{}} "
            f"http {{ types {{ text/html html; text/css css; text/javascript js; }} "
            f" charset utf-8; access_log off; "
            f"sendfile on; keepalive_requests 100000; {temp_paths} "
            f"server {{ listen 127.0.0.1:{port}{secure if certificate else ''}; "
            f"root {folder}; }} }}"
        )
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([nginx, "-e", f"{work}/log", "-c", f"{work}/conf"]) as server:
            try:
                _wait_for(port)
                yield f"http{'s' if certificate else ''}://127.0.0.1:{port}"
            finally:
                server.terminate()


@contextlib.contextmanager
def delayed(origin, seconds):
    """Yield another origin for the same site, with latency."""
    host, _, port = origin.rpartition(":")
    command = [sys.executable, HERE / "delay.py", port, str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as relay:
        try:
            yield f"{host}:{relay.stdout.readline().strip()}"
        finally:
            relay.terminate()


def _wait_for(port):
    for _ in range(200):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")
