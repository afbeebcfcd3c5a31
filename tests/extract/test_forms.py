"""A form's entries, as the HTML standard builds them."""

import pytest

from antcrawl.features.login.form import LoginPage

A = "<input name=a value=1>"


def form_in(html):
    return LoginPage("http://site.test/page?old", html.encode(), "utf-8").forms[0]


@pytest.mark.parametrize(
    ("html", "body"),
    [
        (f"<table><form><tr><td>é{A}<input type=submit name=go value=Go></form><input name=z></table>", "a=1&go=Go"),
        (f"<table>\r\n<form>\r\n<tr><td>{A}</table>\r\n<input name=b></FORM>\n<input name=z>", "a=1&b="),
        (f"<div><form></div>{A}</form><form><input name=z></form>", "a=1"),
        (f"<form>{A}<input type=image name=go><input type=submit name=cancel></form>", "a=1&go.x=0&go.y=0"),
        ("<form><input type=image></form>", "x=0&y=0"),
        (f"<form><input type=submit name=go>{A}</form>", "go=Submit&a=1"),
        ("<form><button type=button name=z></button><button type=odd name=go>Go</button></form>", "go="),
        ("<form><fieldset disabled><button name=z></button><input name=y></fieldset><button name=go>", "go="),
        (f"<input form=f name=b><form id=f>{A}<input form=other name=z></form>", "b=&a=1"),
        ("<form><input type=hidden name=_charset_><input type=file name=f></form>", "_charset_=UTF-8&f="),
        ("<form dir=rtl><textarea name=t dirname=t.dir>\n\n&lt;</textarea></form>", "t=%0D%0A%3C&t.dir=rtl"),
        ("<form><input type=radio name=r value=1><input type=checkbox name=c checked></form>", "c=on"),
        ("<form><select name=s><option>\n A \n b </select></form>", "s=A+b"),
        (f"<form enctype=text/plain>{A}</form>", "a=1\r\n"),
    ],
)
def test_entries(html, body):
    assert form_in(html).body({})[0].decode() == body


def test_given_values_keep_their_places():
    form = form_in(f"<form><input name=u><input name=u>{A}</form>")
    assert form.body({"new": "2", "u": "ant"})[0] == b"u=ant&a=1&new=2"


def test_the_button_overrides_the_form():
    form = form_in(f"<form action=/x>{A}<button formaction='' formmethod=post formenctype=multipart/form-data>")
    body, content_type = form.body({})
    boundary = content_type.removeprefix("multipart/form-data; boundary=")
    assert (form.action, form.is_posted) == ("http://site.test/page?old", True)
    assert body.decode() == f'--{boundary}\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--{boundary}--\r\n'
