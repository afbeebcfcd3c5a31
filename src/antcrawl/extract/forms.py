"""What a browser sends for a form when its first submit button is pressed, by the HTML standard's entry list."""

import re
from collections.abc import Iterator, Mapping
from html import escape

import turbohtml

from antcrawl.extract.element import Element
from antcrawl.extract.html.tree import parse_tree
from antcrawl.model.form_encoding import encode_form
from antcrawl.model.urls import join
from antcrawl.support.decoding import encoding_named, python_codec

_CONTROLS = "button, input, select, textarea"
_SUBMIT_BUTTON = "button:not([type=reset i], [type=button i]), input:is([type=submit i], [type=image i])"
_NOT_SENT = ":disabled, datalist *, template *"
_END_TAG = re.compile(r"</form[\s/>]", re.IGNORECASE)


class Submission:
    def __init__(self, form: Element, page_url: str, base: str, source: bytes, encoding: str | None) -> None:
        """`base`, `source` and `encoding` are those of its page."""
        self._base = base
        self._controls = _owned_by(form._node, source.decode(python_codec(encoding or "utf-8"), "replace"))
        enabled = [control for control in self._controls if not control.matches(_NOT_SENT)]
        button = next((control for control in enabled if control.matches(_SUBMIT_BUTTON)), None)

        def chosen(name: str) -> str:
            own = None if button is None else button.attr("form" + name)
            return (form.attr(name) or "") if own is None else own

        self.action = (join(base, chosen("action")) if chosen("action") else page_url) or ""
        self.is_posted, self.enctype = chosen("method").lower() == "post", chosen("enctype").lower()
        labels = [*(form.attr("accept-charset") or "").replace(",", " ").split(), encoding or ""]
        charset = next(filter(None, map(encoding_named, labels)), "utf-8")
        charset = "UTF-8" if charset.lower().startswith("utf") else charset
        self._codec = python_codec(charset)
        name = "" if button is None else button.attr("name") or ""
        is_one_of_several = name and sum(control.attr("name") == name for control in enabled) > 1
        # These only say that the button was pressed. Buttons that share a name offer a choice.
        self.button_fields = () if is_one_of_several else (name, f"{name}.x", f"{name}.y") if name else ("x", "y")
        markup = "".join(_as_fields(control, control == button, charset) for control in enabled)
        self.fields = parse_tree(f"<form>{markup}</form>").select("form")[0].form_data()

    def controls(self, selector: str) -> list[Element]:
        """Those of the form's controls that match, wherever on the page they are."""
        return [Element(control, self._base) for control in self._controls if control.matches(selector)]

    def encoded(self, given: Mapping[str, object]) -> list[tuple[bytes, bytes]]:
        """The fields that the form submits. `given` replaces values. A list is sent as several, and None not at all."""
        unplaced = dict(given)
        pairs = [(name, unplaced.pop(name, None) if name in given else value) for name, value in self.fields]
        pairs += unplaced.items()
        return [(self._encode(name), self._encode(one)) for name, value in pairs for one in _each(value)]

    def body(self, given: Mapping[str, object]) -> tuple[bytes, str]:
        """What a POST of the form carries, and its Content-Type."""
        return encode_form(self.encoded(given), self.enctype, self.file_fields)

    @property
    def file_fields(self) -> tuple[bytes, ...]:
        return tuple(self._encode(control.attr("name") or "") for control in self.controls("input[type=file i]"))

    def _encode(self, value: object) -> bytes:
        if isinstance(value, bytes):
            return value
        return re.sub(r"\r\n?|\n", "\r\n", str(value)).encode(self._codec, "xmlcharrefreplace")


def _owned_by(form: turbohtml.Element, source: str) -> list[turbohtml.Element]:
    """A form's controls in tree order: those that name it, those inside it, and those written before its end tag.

    The last are outside it in the tree where its tags are misnested, as when it opens between a table and its rows.
    """
    start = line, column = form.position or (1, 0)
    rest = "\n".join(re.split(r"\r\n?|\n", source)[line - 1 :])
    before = rest[: match.start()] if (match := _END_TAG.search(rest, column)) else rest
    end = line + before.count("\n"), len(before.rpartition("\n")[2])

    def is_owned(control: turbohtml.Element) -> bool:
        if (named := control.attr("form")) is not None:
            return bool(named) and named == form.attr("id")
        if (holder := control.closest("form")) is not None:
            return holder == form
        return start < (control.position or start) < end

    root = form.closest("html")
    return list(filter(is_owned, (form if root is None else root).select(_CONTROLS)))


def _as_fields(control: turbohtml.Element, is_pressed: bool, charset: str) -> str:
    """Write a control so that `form_data` gives all its entries. That leaves out buttons, files and the like."""

    def hidden(name: str, value: str) -> str:
        return f'<input type=hidden name="{escape(name)}" value="{escape(value)}">'

    name, value = control.attr("name") or "", control.attr("value")
    kind = (control.attr("type") or "text").lower() if control.tag == "input" else control.tag
    if is_pressed and kind == "image":
        return "".join(hidden(f"{name}.{axis}" if name else axis, "0") for axis in "xy")
    if is_pressed:
        return hidden(name, "Submit" if value is None and kind == "submit" else value or "")
    if kind == "button":
        return ""
    if kind == "file" or (kind == "hidden" and name.lower() == "_charset_"):
        return hidden(name, "" if kind == "file" else charset)
    if kind == "textarea":  # A parser drops the first line feed.
        markup = f'<textarea name="{escape(name)}">\n{escape(control.text)}</textarea>'
    else:
        for option in control.select("option:not([value])"):  # Such an option sends its text, with single spaces.
            option.attrs["value"] = " ".join(re.findall(r"[^\t\n\f\r ]+", option.text))
        markup = control.html
    if name and (direction := control.attr("dirname")) and kind not in ("select", "checkbox", "radio", "submit"):
        is_rtl = (holder := control.closest("[dir]")) is not None and holder.matches("[dir=rtl i]")
        markup += hidden(direction, "rtl" if is_rtl else "ltr")
    return markup


def _each(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple | set | frozenset | range):
        yield from value
    elif value is not None:
        yield value
