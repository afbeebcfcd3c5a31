"""The rules that `diff` writes send each old URL to its page, and no other URL anywhere, in the real servers."""

import contextlib
import csv
import http.client
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote

import pytest

import antcrawl
from antcrawl import Change, ComparedUrl, Comparison, Summary
from antcrawl.cli.main import main
from antcrawl.model.urls import target_of
from tests.support.folders import write_files
from tests.support.migrations import changes, new_page, old_page, publish
from tests.support.mongo import free_port, wait_until

MOVES = {
    "/plain/": "/new/plain/",
    "/a.html": "/new/a",
    "/?p=7": "/seven/",
    "/index.php?title=A+b&x=%C3%A9": "/query/",
    "/index.php": "/bare/",
    "/same": "/same?page=1",
    "/view?id=$1": "/show?id=2&b=%31",
    "/caf%C3%A9%20noir": "/th%C3%A9%20vert",
    "/price$uri;x": "/cost$host;%1",
    "/a(b)+[c]*^$|": "/a(b)*:splat",
    "/:name/*": "/literal",
    "/it's%22%7B%7D%23%5C": "/quoted'",
    "/100%25": "/percent",
    "/line%0Areturn%20200;": "/line",
    "/%E9t%E9": "/latin",
    "/shop": "/store",
    "/twin": "/other",
}
BYSTANDERS = ["/", "/?p=70", "/?xp=7", "/plain/more", "/aXhtml", "/same?page=1", "/x/y", "/abbc", "/new/a", "/doubt"]
BYSTANDERS += ["/shop?id=2", "/shop?id=3", "/show?id=2", "/twin/"]
NGINX = """
daemon off; master_process off; pid nginx.pid; user {user} {group};
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off; types {{ text/html html; }}
    server {{ listen 127.0.0.1:{port}; root site; include rules; }}
}}
"""
APACHE = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile apache.pid
ErrorLog error.log
DocumentRoot site
TypesConfig /dev/null
AddType text/html .html
User #65534
Group #65534
<Directory {folder}/site>
    AllowOverride All
</Directory>
"""


def comparison_of(moves):
    urls = [ComparedUrl(path, Change.MISSING, suggestion=to, sure=True) for path, to in moves.items()]
    urls.append(ComparedUrl("/doubt", Change.MISSING, suggestion="/perhaps"))
    urls += [ComparedUrl("/shop?id=2", Change.KEPT), ComparedUrl("/shop?id=3", Change.MISSING)]
    urls.append(ComparedUrl("/twin/", Change.KEPT))
    return Comparison(Summary(), [], root="https://ants.test/", urls=urls)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(server, rules, files):
    """Run `nginx`, `apache` or `.htaccess` with these rules and files, and give its port."""
    program = "nginx" if server == "nginx" else "apache2"
    if not shutil.which(program):
        pytest.skip(f"needs {program}; see scripts/services")
    with tempfile.TemporaryDirectory() as name:  # Apache's own user must be able to enter it.
        folder, port = Path(name), free_port()
        os.chmod(folder, 0o755)
        write_files(folder / "site", files | ({".htaccess": rules} if server == ".htaccess" else {}))
        (folder / "rules").write_text(rules)
        if server == "nginx":
            config = NGINX.format(port=port, user=folder.owner(), group=folder.group())
            command = [program, "-p", folder, "-c", folder / "config", "-e", "stderr"]
        else:
            modules = ("mpm_prefork", "authz_core", "dir", "mime", "rewrite")
            config = "".join(f"LoadModule {one}_module /usr/lib/apache2/modules/mod_{one}.so\n" for one in modules)
            config += (
                APACHE.format(port=port, folder=folder) + "KeepAlive Off\n" + "Include rules" * (server == "apache")
            )
            command = [program, "-X", "-d", folder, "-f", folder / "config"]
        (folder / "config").write_text(config)
        with subprocess.Popen(command, start_new_session=True) as process:
            try:
                wait_until(lambda: process.poll() is not None or listens(port))
                yield port
            finally:
                process.kill()


def redirect_of(port, target):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        return unquote(target_of(response.headers["Location"])) if response.status == 301 else None


@pytest.mark.service
@pytest.mark.parametrize("server", ["nginx", "apache", ".htaccess"])
def test_a_real_server_takes_each_old_url_as_text(server):
    beyond = {"/" + "long" * 3000: "/x", "/a%2Fb": "/x", "/a//b": "/x", "/%70lain/": "/new/plain/", "/out": "//x.test/"}
    rules = comparison_of(MOVES | beyond).render("nginx" if server == "nginx" else "apache")
    with serving(server, rules, {"index.html": "Home"}) as port:
        assert {path: redirect_of(port, path) for path in MOVES} == {path: unquote(to) for path, to in MOVES.items()}
        assert [path for path in [*BYSTANDERS, "/out"] if redirect_of(port, path)] == []
        assert redirect_of(port, "/plain/?utm_source=mail") == "/new/plain/?utm_source=mail"


@pytest.mark.service
@pytest.mark.parametrize("server", ["nginx", "apache"])
def test_with_its_rules_the_new_site_loses_no_url(server, site):
    old = publish(site, old_page, {"/?p=7": "Seven", "/2019/ants.php": "Ants", "/b%C3%A9%20s": "Bees"})
    files = {f"{name.lower()}/index.html": new_page(name) for name in ("Seven", "Ants", "Bees")}
    files["index.html"] = new_page("Home") + "<a href=seven/></a><a href=ants/></a><a href=bees/></a>"
    with serving(server, "", files) as port:
        before = antcrawl.diff(old, f"http://127.0.0.1:{port}", processes=1)
    with serving(server, before.render(server), files) as port:
        after = antcrawl.diff(old, f"http://127.0.0.1:{port}", processes=1)
    assert (before.changes["missing"], after.exit_code) == (3, 0)
    assert changes(after) == {
        "/?p=7": "moved /seven/",
        "/2019/ants.php": "moved /ants/",
        "/b%C3%A9%20s": "moved /bees/",
    }


def test_netlifys_rules_have_no_wildcard_and_no_loop():
    moves = {"/a": "/a/", "/b?flag": "/c", "/b?v=:x": "/c", "/b?v=a+b": "/c", "/?p=7&v=%C3%A9": "/seven/"}
    moves |= {"/:name/x": "/c", "/all/*": "/c", "/Talk:(a)": "/b:splat", "/%23%20x": "/y", "/shop": "/c", "/twin": "/c"}
    assert [line for line in comparison_of(moves).render("netlify").splitlines() if line[0] != "#"] == [
        "/ p=7 v=é /seven/ 301!",
        "/Talk:(a) /b%3Asplat 301",
        "/%23%20x /y 301",
    ]


def test_with_netlifys_rules_a_folder_loses_no_url(site):
    old = publish(site, old_page, {"/?p=7": "Seven", "/a(1)": "Ants"})
    write_files(Path("new"), {f"{name}/index.html": new_page(name) for name in ("Seven", "Ants")})
    Path("new/index.html").write_text(new_page("Home"))
    Path("new/_redirects").write_text(antcrawl.diff(old, "new", processes=1).render("netlify"))
    assert changes(antcrawl.diff(old, "new", processes=1)) == {"/?p=7": "moved /Seven/", "/a(1)": "moved /Ants/"}


def test_csv_has_the_unsure_suggestions_too():
    rows = csv.DictReader(comparison_of({'/a,"b"': "/c"}).render("csv").splitlines())
    assert [(row["path"], row["suggestion"], row["sure"]) for row in rows] == [
        ('/a,"b"', "/c", "true"),
        ("/doubt", "/perhaps", "false"),
        ("/shop?id=3", "", ""),
    ]


def test_the_command_replaces_no_file_that_has_rules(capfd):
    write_files(Path(), {"site/index.html": "<p>Home", "site/_redirects": "# Ours\n/a /b\n"})
    assert main(["diff", "site", "site", "-o", "site/_redirects"]) == 2
    assert "it has rules" in capfd.readouterr().err
    assert Path("site/_redirects").read_text() == "# Ours\n/a /b\n"
