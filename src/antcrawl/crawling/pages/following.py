"""The requests that a page's links and forms lead to."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from antcrawl.crawling.pages.requests import RequestOptions, stored_request
from antcrawl.extract.element import Element
from antcrawl.extract.forms import Submission
from antcrawl.extract.html.tree import Tree
from antcrawl.model.form_encoding import MULTIPART_TYPE, TEXT_TYPE
from antcrawl.model.form_tokens import FORM_TYPE, fields_of
from antcrawl.model.stored_request import StoredRequest
from antcrawl.model.urls import WEB_SCHEMES, join, mask_password
from antcrawl.support.errors import UsageError

_SHORTEST_TOKEN, _SHORTEST_OPAQUE = 16, 8


def link_request(target: str | Element | None, base: str, options: RequestOptions) -> StoredRequest:
    if not isinstance(target, str | Element):
        raise UsageError(f"follow needs a URL or an element, not {target!r:.60}")
    url = target.url if isinstance(target, Element) else join(base, target)
    if url is None or not url.startswith(WEB_SCHEMES):
        raise UsageError(f"cannot follow {mask_password(repr(target))}: it gives no http or https URL")
    request = stored_request(url, options)
    return replace(request, is_link=True) if isinstance(target, Element) else request


def file_path(url: str) -> str:
    """Name a download by its URL alone, in a way that is safe on every system and differs for each URL."""
    last = url.partition("?")[0].rpartition("/")[2].partition(";")[0]
    name = re.sub(r"[^\w.-]+", "_", unquote(last))[-50:].strip("._")
    digest = xxh3_64_hexdigest(url.encode())
    return f"{digest[:2]}/{digest[2:]}-{name}".removesuffix("-")


def form_request(submission: Submission, fields: Mapping[str, object], options: RequestOptions) -> StoredRequest:
    if any(fields.get(field.attr("name") or "") for field in submission.controls("input[type=password i]")):
        raise UsageError(
            "a queued request is stored, so it cannot hold a password; log in with login_url and login_field"
        )
    method = "POST" if submission.is_posted else "GET"
    request = link_request(
        submission.action, submission.action, {"method": method, "form": submission.encoded(fields), **options}
    )
    if submission.is_posted:
        request = replace(request, button_fields=tuple(filter(request.fields.__contains__, submission.button_fields)))
    is_plain_form = request.headers.get("Content-Type") == FORM_TYPE  # The caller may have chosen another type.
    if is_plain_form and submission.enctype in (MULTIPART_TYPE, TEXT_TYPE):
        return replace(request, enctype=submission.enctype, file_fields=submission.file_fields)
    return request


def with_form_page(
    request: StoredRequest, parent: StoredRequest, tree: Tree, form: Submission | None = None
) -> StoredRequest:
    """Note where a form can get new tokens: on its own page or, if a POST gave that, where the POST got its own."""
    if request.body and request.headers.get("Content-Type") != FORM_TYPE:
        return request
    sent, hidden = request.fields, form.controls("input[type=hidden i]") if form else []
    if parent.is_repeatable:
        page, unchanged = parent.url, {field.attr("name"): field.attr("value") for field in hidden}
    else:
        page, earlier = parent.form_page, fields_of(parent.body or b"") if parent.form_page else {}
        unchanged = {name: earlier.get(name) for name in parent.maybe_tokens}
    others, offered = {name: value for name, value in sent.items() if not request.is_token(name)}, hidden_values(tree)
    maybe = [name for name, value in others.items() if len(value) >= _SHORTEST_TOKEN and unchanged.get(name) == value]
    # In a URL, a token of a known name is part of the key too.
    opaque = [name for name, value in (others if request.body else sent).items() if (name, value) in offered]
    if not (maybe or opaque or len(others) < len(sent)):
        return request
    return replace(request, form_page=page, maybe_tokens=tuple(maybe), opaque=tuple(opaque))


def hidden_values(tree: Tree) -> set[tuple[str, str]]:
    """Return the name and value of each hidden field that is too long for the number of a page."""
    pairs = ((field.attr("name") or "", field.attr("value") or "") for field in tree.select("input[type=hidden i]"))
    return {(name, value) for name, value in pairs if len(value) >= _SHORTEST_OPAQUE}
