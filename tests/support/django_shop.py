"""A Django application for examples/login_spider.py, with Django's own login, sessions, CSRF checks and admin.

It runs in a process of its own, as `python django_shop.py FOLDER ITEMS SESSION_REQUESTS`, and prints its port.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import urllib.request
from collections import Counter
from pathlib import Path

SPIDER = Path(__file__).parents[2] / "examples/login_spider.py"
PASSWORD = "hush & 1=ü"
_TEMPLATES = {
    "registration/login.html": """<form action=/search><input name=q></form>
        <form method=post>{% csrf_token %}{{ form }}<button>Log in</button></form>""",
    "catalogue.html": """<form method=post action=/logout/>{% csrf_token %}<button>Log out</button></form>
        <ul>{% for item in page %}<li class=item data-id={{ item.id|stringformat:"d" }}>{{ item.name }}{% endfor %}</ul>
        {% if page.has_next %}<form class=next method=post>{% csrf_token %}
        <input type=hidden name=page value={{ page.next_page_number }}><button>Next</button></form>{% endif %}""",
}
urlpatterns = []


class Shop(contextlib.AbstractContextManager):
    """With `session_requests`, a session ends after so many requests."""

    def __init__(self, folder, size, session_requests=0):
        command = [sys.executable, "-P", __file__, *map(str, (folder, size, session_requests))]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}/"
        self.variables = {"SHOP": self.url, "PASSWORD": PASSWORD}
        self.records = [{"name": f"Item {number}", "id": number, "cents": number * 7} for number in range(1, size + 1)]

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def counts(self):
        """Of "logins", "items" served and forms "refused" for their token."""
        with urllib.request.urlopen(self.url + "counts/") as reply:
            return Counter(json.load(reply))

    def end_sessions(self):
        urllib.request.urlopen(self.url + "end-sessions/").close()


counts, lock = Counter(), threading.Lock()


def ageing(get_response):
    """Middleware that ends a session after some requests."""
    limit, ages = int(sys.argv[3]), Counter()

    def handle(request):
        if limit and (key := request.session.session_key):
            with lock:
                ages[key] += 1
                if ages[key] > limit:
                    request.session.flush()
        return get_response(request)

    return handle


def count(name):
    with lock:
        counts[name] += 1


def refuse_token(request, reason=""):
    from django.views.csrf import csrf_failure

    count("refused")
    return csrf_failure(request, reason)


def _configure(folder):
    import django
    from django.conf import settings

    loaders = [("django.template.loaders.locmem.Loader", _TEMPLATES), "django.template.loaders.app_directories.Loader"]
    processors = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        LOGIN_URL="/login/",
        LOGIN_REDIRECT_URL="/catalogue/",
        STATIC_URL="/static/",
        CSRF_FAILURE_VIEW=f"{__name__}.refuse_token",
        SESSION_ENGINE="django.contrib.sessions.backends.cache",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # the default takes a third of a second
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": os.path.join(folder, "shop.sqlite"),
                "CONN_MAX_AGE": None,
            }
        },
        INSTALLED_APPS=[f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "messages")],
        MIDDLEWARE=[
            "django.middleware.common.CommonMiddleware",
            "django.contrib.sessions.middleware.SessionMiddleware",
            f"{__name__}.ageing",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": loaders, "context_processors": processors},
            }
        ],
        LOGGING_CONFIG=None,
    )
    django.setup()


def _build(size):
    from django.contrib import admin
    from django.contrib.auth import views
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.models import User
    from django.contrib.auth.signals import user_logged_in
    from django.core.cache import cache
    from django.core.management import call_command
    from django.core.paginator import Paginator
    from django.db import connection, models
    from django.http import JsonResponse
    from django.shortcuts import get_object_or_404, render
    from django.urls import path

    class Item(models.Model):
        name, cents = models.CharField(max_length=20), models.IntegerField()

        class Meta:
            app_label = "shop"

    @login_required
    def catalogue(request):
        page = Paginator(Item.objects.order_by("id"), 25).page(request.POST.get("page", 1))
        return render(request, "catalogue.html", {"page": page})

    def item(request, number):
        if not request.user.is_authenticated:
            return JsonResponse({"error": "log in"}, status=401)
        count("items")
        return JsonResponse({"id": number, "cents": get_object_or_404(Item, id=number).cents})

    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Item)
    Item.objects.bulk_create(Item(id=n, name=f"Item {n}", cents=n * 7) for n in range(1, size + 1))
    User.objects.create_superuser("ann", password=PASSWORD)
    user_logged_in.connect(lambda **_: count("logins"), weak=False)
    urlpatterns.extend(
        [
            path("login/", views.LoginView.as_view()),
            path("logout/", views.LogoutView.as_view()),
            path("catalogue/", catalogue),
            path("api/items/<int:number>/", item),
            path("admin/", admin.site.urls),
            path("counts/", lambda _: JsonResponse(counts)),
            path("end-sessions/", lambda _: JsonResponse({"done": cache.clear()})),
        ]
    )


def _serve():
    import logging

    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    logging.disable(logging.WARNING)
    WSGIRequestHandler.disable_nagle_algorithm, ThreadedWSGIServer.request_queue_size = True, 128
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(get_wsgi_application())
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _configure(sys.argv[1])
    _build(int(sys.argv[2]))
    _serve()
