"""A healthy site behind the rate limit of a real nginx, which refuses with 503 and no Retry-After."""

import shutil
import socket
import subprocess

import pytest

from antcrawl import check
from tests.support.findings import broken
from tests.support.limited import tree
from tests.support.mongo import free_port, wait_until

pytestmark = pytest.mark.service

# One process, so that it runs as the user who owns the pages.
CONFIG = """
daemon off; master_process off; pid nginx.pid; user {user} {group};
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    log_format status $status; access_log statuses.log status;
    default_type text/html;
    limit_req_zone $binary_remote_addr zone=visitors:1m rate=10r/s;
    server {{
        listen 127.0.0.1:{port}; root site;
        location / {{ limit_req zone=visitors; try_files /page$uri.html =404; }}
    }}
}}
"""


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def check_behind_nginx(folder, pages):
    """Returns the report, the site's URL and the status of each request."""
    for path, html in tree(pages)[0].items():
        file = folder / f"site/page{path}.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html)
    port = free_port()
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, user=folder.owner(), group=folder.group()))
    with subprocess.Popen(["nginx", "-p", folder, "-c", folder / "nginx.conf", "-e", folder / "error.log"]) as nginx:
        try:
            wait_until(lambda: nginx.poll() is not None or listens(port))
            report = check(url := f"http://127.0.0.1:{port}")
        finally:
            nginx.terminate()
    return report, url, (folder / "statuses.log").read_text().split()


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx; see scripts/services/nginx.sh")
def test_limit_req_causes_no_false_verdict(tmp_path):
    report, url, statuses = check_behind_nginx(tmp_path, 50)
    assert (broken(report, url), report.summary.pages, report.summary.complete) == ({"/gone"}, 50, True)
    assert 0 < statuses.count("503") < 50
