"""The content digest is blind to what changes at every request, and to nothing else."""

import pytest

from antcrawl.extract.content.fingerprint import fingerprint
from antcrawl.extract.content.own_text import own_text
from antcrawl.extract.html.tree import parse_tree


def digest(markup):
    return fingerprint(own_text(parse_tree(f"<h1>Ant farm</h1><p>Kept in glass.</p>{markup}")), "Farm").digest


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("<p>{}", "2026-03-01T09:15:02.123Z", "2026-03-02T19:05:44.9Z"),
        ("<p>{}", "Fri, 25 Dec 2026 03:47:51 GMT", "Sat, 2 Jan 2027 11:00:00 GMT"),
        ("<p>{}", "Fri Dec 25 03:47:51 UTC 2026", "Sat Jan  2 11:00:00 UTC 2027"),
        ("<p>Last updated on <b>{}</b>.", "March 3, 2026", "April 21, 2026"),
        ("<p>Generated: {}", "2026-03-01 09:15", "2026-03-02 10:00"),
        ("<p>Rendered in {} seconds", "0.031", "1.2"),
        ("<p>Posted {} ago", "5 minutes", "1 hour"),
        ("<p>at {}", "1798170471.25", "1798170499.5"),
        ("<p>{} views", "999", "1,024"),
        ("<dl><dt>Views:<dd>{}</dl>", "7", "8"),
        ("<p>Viewed {} times", "7", "8"),
        ("<p>You are visitor number {}", "7", "8"),
        ("<p>{} users online", "7", "8"),
        ("<p>Ref {}", "3f2a9c0e7b114d58", "abcdefabcdefab1e"),
        ("<p>{}", "550e8400-e29b-41d4-a716-446655440000", "123e4567-e89b-12d3-a456-426614174000"),
        ("<p>Request ID: {}", "a81f3c", "77be01"),
        ('<input type="hidden" name="csrf" value="{}">', "a", "b"),
        ('<script nonce="{0}">var now = "{0}"</script>', "a", "b"),
        ('<a href="/next?id=3&_wpnonce={}">next</a>', "ab", "cd"),
        ('<a href="/next;jsessionid={}">next</a>', "AB", "CD"),
        ('<img src="/ant.png?t={}">', "1", "2"),
        ('<aside><a href="/{0}">{0}</a></aside><footer>{0}</footer>', "a", "b"),
        ('<div class="sidebar">{}</div>', "a", "b"),
        ("<p>one{}two", " ", "\n  "),
    ],
)
def test_noise_is_no_change(form, one, other):
    assert digest(form.format(one)) == digest(form.format(other))


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("<p>Price: ${}", "19.99", "18.99"),
        ("<p>Now {} euros", "19.99", "18.99"),
        ("<table><tr><td>Price<td>{}<td>Views: 12</table>", "1299", "1199"),
        ("<p>Price {}</p><p>Views 12</p>", "1299", "1199"),
        ("<p>Price {}</p><p>12 views</p>", "1299", "1199"),
        ("<p>Updated 2026-03-01 09:15:00</p><p>{} left", "3", "2"),
        ("<p>Ants {} sleep.", "do", "never"),
        ("<p>Open from {}", "9:00", "10:00"),
        ("<p>The fair is on {}", "3 March 2027", "4 March 2027"),
        ("<p>Version {}", "1.2.3", "1.2.4"),
        ("<p>ISBN {}", "9780674040755", "9780674485259"),
        ("<p>Use {}", "SHA256withRSAEncryption", "SHA512withRSAEncryption"),
        ('<a href="/item?id={}">more</a>', "1", "2"),
        ('<img src="/{}.png">', "a", "b"),
        ('<div class="sidebar"><h1>Title</h1>{}</div>', "a", "b"),
    ],
)
def test_content_is_a_change(form, one, other):
    assert digest(form.format(one)) != digest(form.format(other))
