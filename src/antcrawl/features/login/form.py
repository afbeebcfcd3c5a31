"""Finds the login form among a page's forms, and fills it in."""

import re
from collections.abc import Mapping

from antcrawl.extract.element import Element, select
from antcrawl.extract.forms import Submission
from antcrawl.extract.html.tree import parse_tree
from antcrawl.model.urls import join

_TYPED_IN = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i], [type=password i])"
_COMPLAINT = "[role=alert], .errorlist, .errornote, .error, .alert-danger, .flash-error, #login_error"
_LONGEST_COMPLAINT = 200


def page_matches(pattern: re.Pattern[str], data: bytes, charset: str | None) -> bool:
    """Search for --login-check in a page's source as it was served, as it was parsed, and in its text."""
    tree = parse_tree(data, charset)
    return any(map(pattern.search, (data.decode("utf-8", "replace"), tree.html, tree.text)))


class Form(Submission):
    def __init__(self, element: Element, page_url: str, base: str, source: bytes, encoding: str | None) -> None:
        super().__init__(element, page_url, base, source, encoding)
        self.names = self._names("[name]")
        self.typed_in = self._names(_TYPED_IN)
        self.passwords = self._names("input[type=password i]")

    def left_empty(self, given: Mapping[str, str]) -> list[str]:
        values = {**dict(self.fields), **given}
        return [name for name in self.typed_in if not values.get(name)]

    def _names(self, css: str) -> list[str]:
        return list(dict.fromkeys(filter(None, (field.attr("name") for field in self.controls(css)))))


class LoginPage:
    """Any page that is met while logging in."""

    def __init__(self, url: str, data: bytes, charset: str | None) -> None:
        tree = parse_tree(data, charset)
        declared = tree.select_one("base[href]")
        base = (declared is not None and join(url, declared.attr("href") or "")) or url
        self._root = select(tree, "html", base)[0]
        self.forms = [Form(form, url, base, data, tree.encoding) for form in self._root.select("form")]

    def form_for(self, given: Mapping[str, str]) -> Form | None:
        """Return the form that fits the fields best. A form to sign up has them too, but leaves more to fill in."""

        def fit(form: Form) -> tuple[int, bool, int, bool]:
            taken = len(given.keys() & form.names)
            return taken, len(form.passwords) == 1, -len(form.left_empty(given)), form.is_posted

        return max(
            (form for form in self.forms if form.passwords or given.keys() & form.typed_in), key=fit, default=None
        )

    def user_and_password(self) -> tuple[str, str] | None:
        """The names of the login form's two fields. The user's is the last one before the password."""
        form = self.form_for({})
        before = form.typed_in[: form.typed_in.index(form.passwords[0])] if form else []
        return (before[-1], form.passwords[0]) if form and before else None

    def asks_for(self, given: Mapping[str, str]) -> bool:
        """Whether it has the login form, as opposed to one that changes or confirms a password."""
        return any(
            len(form.passwords) == 1
            and form.passwords[0] in given
            and len(given.keys() & form.names) >= min(2, len(given))
            for form in self.forms
        )

    @property
    def links(self) -> list[str]:
        return [url.partition("#")[0] for link in self._root.select("a[href]") if (url := link.url)]

    @property
    def offers_logout(self) -> bool:
        controls = self._root.select("a, form")
        return any(re.search(r"(?i)(log|sign)[-_ ]?(out|off)", f"{one.url} {one.text}") for one in controls)

    def complaint(self, given: Mapping[str, str]) -> str:
        """What the site says is wrong. Empty if that quotes any of the values."""
        text = next(filter(None, (element.text for element in self._root.select(_COMPLAINT))), "")
        quoted = (" ".join(value.lower().split()) for value in given.values())
        if any(value and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text.lower()) for value in quoted):
            return ""
        return "".join(filter(str.isprintable, text[:_LONGEST_COMPLAINT]))
