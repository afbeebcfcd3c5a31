"""The requests that a page's links and forms lead to."""

from collections.abc import Mapping

from antcrawl.extract.element import Element, form_fields
from antcrawl.model.errors import UsageError
from antcrawl.model.stored_request import StoredRequest
from antcrawl.model.urls import WEB_SCHEMES, join, mask_password
from antcrawl.policy.requests import RequestOptions, stored_request


def link_request(target: str | Element | None, base: str, options: RequestOptions) -> StoredRequest:
    if not isinstance(target, str | Element):
        raise UsageError(f"follow needs a URL or an element, not {target!r:.60}")
    url = target.url if isinstance(target, Element) else join(base, target)
    if url is None or not url.startswith(WEB_SCHEMES):
        raise UsageError(f"cannot follow {mask_password(repr(target))}: it gives no http or https URL")
    return stored_request(url, options)


def form_request(form: Element, page_url: str, fields: Mapping[str, object], options: RequestOptions) -> StoredRequest:
    if any(fields.get(field.attr("name") or "") for field in form.select("input[type=password i]")):
        raise UsageError("a queued request is stored, so it cannot hold a password; log in with the cookies option")
    values = [*(pair for pair in form_fields(form) if pair[0] not in fields), *fields.items()]
    method = "POST" if (form.attr("method") or "").lower() == "post" else "GET"
    action = form if form.attr("action") else page_url
    return link_request(action, page_url, {"method": method, "form": values, **options})
