"""The requests that a page's links and forms lead to."""

from collections.abc import Mapping

from msgspec.structs import replace

from antcrawl.extract.element import Element, form_controls
from antcrawl.extract.forms import Submission
from antcrawl.model.errors import UsageError
from antcrawl.model.form_tokens import FORM_TYPE, fields_of
from antcrawl.model.stored_request import StoredRequest
from antcrawl.model.urls import WEB_SCHEMES, join, mask_password
from antcrawl.policy.requests import RequestOptions, stored_request

_SHORTEST_TOKEN = 16


def link_request(target: str | Element | None, base: str, options: RequestOptions) -> StoredRequest:
    if not isinstance(target, str | Element):
        raise UsageError(f"follow needs a URL or an element, not {target!r:.60}")
    url = target.url if isinstance(target, Element) else join(base, target)
    if url is None or not url.startswith(WEB_SCHEMES):
        raise UsageError(f"cannot follow {mask_password(repr(target))}: it gives no http or https URL")
    request = stored_request(url, options)
    return replace(request, is_link=True) if isinstance(target, Element) else request


def form_request(
    form: Element, submission: Submission, fields: Mapping[str, object], options: RequestOptions
) -> StoredRequest:
    if any(fields.get(field.attr("name") or "") for field in form_controls(form, "input[type=password i]")):
        raise UsageError(
            "a queued request is stored, so it cannot hold a password; log in with login_url and login_field"
        )
    method = "POST" if submission.is_posted else "GET"
    return link_request(
        submission.action, submission.action, {"method": method, "form": submission.encoded(fields), **options}
    )


def with_form_page(request: StoredRequest, parent: StoredRequest, form: Element | None = None) -> StoredRequest:
    """Note where a form can get new tokens: on its own page or, if a POST gave that, where the POST got its own."""
    if not request.body or request.headers.get("Content-Type") != FORM_TYPE:
        return request
    sent, hidden = fields_of(request.body), form_controls(form, "input[type=hidden i]") if form else []
    if parent.is_repeatable:
        page, unchanged = parent.url, {field.attr("name"): field.attr("value") for field in hidden}
    else:
        page, earlier = parent.form_page, fields_of(parent.body or b"") if parent.form_page else {}
        unchanged = {name: earlier.get(name) for name in parent.maybe_tokens}
    maybe = [name for name, value in sent.items() if len(value) >= _SHORTEST_TOKEN and unchanged.get(name) == value]
    if not maybe and not any(map(request.is_token, sent)):
        return request
    return replace(request, form_page=page, maybe_tokens=tuple(name for name in maybe if not request.is_token(name)))
