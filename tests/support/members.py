"""A site whose pages are for members, with a login form that has a token."""

import os
import re
import threading
from urllib.parse import parse_qsl

import antcrawl
from tests.support.replies import Reply, anchors, moved, settle

FIELDS = {"user": "ann", "password": "hush & 1=ü"}
FLAGS = tuple(word for name, value in FIELDS.items() for word in ("--login-field", f"{name}={value}"))
FORM = """<title>Log in</title><form action=/search><input name=q></form>
<form method=post action=/join><input name=user><input name=email><input type=password name=password></form>
<form method=post action=/login><input type=hidden name=csrf value=t0><input name=user>
<input type=password name=password><button name=go value=1>Log in</button></form>"""


class Members:
    """`turn_away` answers a request without a session, and `refuse` a wrong password."""

    def __init__(self, site, pages, session_requests=None, turn_away=None, refuse=FORM):
        self.site, self.sessions, self.password = site, {}, FIELDS["password"]  # the requests left, by session
        self._lifetime, self._lock = session_requests or float("inf"), threading.Lock()
        self._turn_away, self._refuse = turn_away or moved("/login"), refuse
        self.options = {"login_url": site.url + "/login", "login_field": FIELDS, "scope": "host"}
        self.titles = {"/home": "Home"} | {f"/p{number}": f"Page {number}" for number in range(pages)}
        site["/login"] = self._login
        for target, title in self.titles.items():
            self[target] = f"<title>{title}</title>"
        self.link()

    def link(self, *others):
        self["/home"] = "<title>Home</title>" + anchors(*others, *self.titles)

    def __setitem__(self, target, answer):
        self.site[target] = lambda request: answer if self.admits(request) else self._turn_away

    def session_of(self, request):
        return "".join(re.findall(r"sid=(\w+)", request.headers.get("cookie", "")))

    def admits(self, request):
        with self._lock:
            if self.sessions.get(session := self.session_of(request), 0) <= 0:
                return False
            self.sessions[session] -= 1
            return True

    def logging_out(self, answer):
        def log_out(request):
            self.sessions[self.session_of(request)] = 0
            return answer

        return log_out

    def stored_titles(self, store):
        with antcrawl.open_store(store) as crawl:
            return {page.url.removeprefix(self.site.url): page.title for page in crawl.pages()}

    def _login(self, request):
        if request.method == "GET":
            return Reply(FORM, headers={"Set-Cookie": "csrf=t0"})
        expected = {"csrf": "t0", "go": "1", "user": "ann", "password": self.password}
        if dict(parse_qsl(request.body.decode())) != expected or "csrf=t0" not in request.headers.get("cookie", ""):
            return settle(self._refuse, request)
        self.sessions[session := os.urandom(8).hex()] = self._lifetime
        return moved("/home", 303, {"Set-Cookie": f"sid={session}"})
