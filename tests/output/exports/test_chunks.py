"""Chunks for a search index, llms.txt, and which pages they take."""

import json
import random
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

import antcrawl
from antcrawl.extract.content.reading import read_reply
from antcrawl.output.exports import chunk_ledger, llms
from antcrawl.output.exports.chunks import chunks_of
from antcrawl.store.sqlite.store import SqliteStore
from antcrawl.support.errors import StoreError, UsageError
from tests.support.crawls import STORE
from tests.support.replies import Reply, anchors

WORDS = "ant nest brood queen trail seed mound larva drone scout".split()  # noqa: SIM905
LONG = "Ants dig long galleries under the grass. " * 15
NOINDEX = "<meta name=robots content=noindex>"


def cut(html, size=2000):
    return list(chunks_of("http://a.test/", read_reply("http://a.test/", "text/html", html.encode()), size))


def exported(**options):
    antcrawl.export(STORE, "chunks.jsonl", **options)
    return [json.loads(line) for line in Path("chunks.jsonl").read_text().splitlines()]


def crawl(site, pages, home=""):
    site.routes = {"/": home + anchors(*pages), **pages}
    antcrawl.crawl(site.url, store=STORE, processes=1, concurrency=1)  # The first of two copies is the original.


def block(chance):
    def words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))

    makers = [
        lambda: f"<p>{words(40)}. <a href='/'>{words(3)}</a> {words(40)}.</p>",
        lambda: f"<pre># {words(3)}\n\n```\n{words(40)}</pre>",
        lambda: f"<ul><li>{words(20)}<pre>{words(9)}\n\n{words(9)}</pre><li>{words(9)}</ul>",
        lambda: (
            "<table><tr><th>Key<th>Value" + "".join(f"<tr><td>{words(2)}<td>{words(9)}" for _ in range(6)) + "</table>"
        ),
    ]
    return chance.choice(makers)()


def section(chance):
    return [chance.choice("23"), chance.choice(WORDS[:4]), "".join(block(chance) for _ in range(chance.randint(0, 3)))]


def html_of(sections, head=""):
    parts = "".join(f"<h{level} id=s{at}>{name}</h{level}>{body}" for at, (level, name, body) in enumerate(sections))
    return f"{head}<meta name=generator content=sphinx><main><h1>Ants</h1>{parts}</main>"


@pytest.mark.parametrize("seed", range(40))
def test_chunks_hold_all_the_markdown_and_an_edit_changes_only_its_section(seed):
    chance = random.Random(seed)
    sections, size = [section(chance) for _ in range(5)], chance.choice([60, 150, 400])
    rows, markdown = (
        cut(html_of(sections), size),
        read_reply("http://a.test/", "text/html", html_of(sections).encode()).markdown,
    )
    texts = [row["text"] for row in rows]
    header = "| Key | Value |\n| --- | --- |\n"
    assert " ".join(texts).replace(header, "").split() == markdown.replace(header, "").split()
    for whole in re.finditer(r"(?ms)^ *(`{3,})\n.*?^ *\1$|^\|[^\n]*|\[[^]]*\]\([^)]*\)", markdown):
        assert any(whole[0] in text for text in texts)
    assert all(len(text) <= size or "```" in text or "|" in text for text in texts)
    assert all(text.startswith(header) for text in texts if text.startswith("|"))
    assert len({row["id"] for row in rows}) == len(rows)
    sections[at := chance.randrange(5)][2] += block(chance)
    after = cut(html_of(sections), size)
    differing = [row for row in rows + after if (row in rows) != (row in after)]
    assert {row["url"] for row in differing} == {f"http://a.test/#s{at}"}


@pytest.mark.parametrize("seed", range(3))
def test_an_index_kept_by_increments_equals_a_fresh_export(site, monkeypatch, seed):
    monkeypatch.setattr("antcrawl.features.refresh.edits._PAUSE_SECONDS", 0)
    monkeypatch.setattr(chunk_ledger, "_SEGMENT_BYTES", 1000)
    chance, paths = random.Random(seed), [f"/{name}" for name in "abcdef"]
    texts = {path: [section(chance) for _ in range(4)] for path in paths}
    states = dict.fromkeys(paths, "plain")

    def publish():
        pages = {path: html_of(texts[path], NOINDEX * (state == "noindex")) for path, state in states.items()}
        pages |= {path: Reply("", 404) for path, state in states.items() if state == "deleted"}
        site.routes = {"/": anchors(*(path for path in paths if states[path] != "unlinked")), **pages}

    def edit(path):
        sections, at = texts[path], chance.randrange(len(texts[path]))
        match chance.randrange(6):
            case 0:
                sections.insert(at, section(chance))
            case 1 if len(sections) > 1:
                del sections[at]
            case 2:
                texts[path] = [list(one) for one in texts[chance.choice(paths)]]
            case 3:
                states[path] = chance.choice(["noindex", "deleted", "unlinked"]) if states[path] == "plain" else "plain"
            case _:
                sections[at][2] = block(chance)

    publish()
    antcrawl.crawl(site.url, store=STORE, processes=1)
    index = {row["id"]: row for row in exported(chunk_size=300)}
    for _ in range(5):
        since = datetime.now(UTC)
        for _ in range(chance.randint(1, 2)):
            for path in chance.sample(paths, 2):
                edit(path)
            publish()
            antcrawl.refresh(STORE, processes=1, allow_mass_change=True)
        changes = exported(chunk_size=300, changed_since=since)
        assert exported(chunk_size=300, changed_since=since) == changes
        for row in changes:
            assert index.get(row["id"]) != row
            if row.get("gone"):
                del index[row["id"]]
            else:
                index[row["id"]] = row
        assert index == {row["id"]: row for row in exported(chunk_size=300)}
        assert exported(chunk_size=300, changed_since=datetime.now(UTC)) == []


@pytest.mark.parametrize(
    ("html", "fragment"),
    [
        ("<h2 id='a b%'>Nests</h2>", "#a%20b%25"),
        ("<section id=a><span id=old></span><h2>Nests<a class=headerlink href=#a>¶</a></h2></section>", "#a"),
        ("<h2><span id=.41></span><span class=mw-headline id=A>Nests</span></h2>", "#A"),
        ("<h2><a name=a></a>Nests</h2>", "#a"),
        ("<a name=a></a>\n<h2>Nests</h2>", "#a"),
        ("<div id=a><div><div><h2>Nests</h2></div></div></div>", "#a"),
        ("<div id=a>Words<h2>Nests</h2></div>", ""),
        ("<p id=a>Words</p><h2 id=a>Nests</h2>", ""),
        ("<ul><li><section id=a><h2>Nests</h2></section></ul>", "#a"),
        ("<h2 id=a>Homes</h2><h3>Nests</h3>", "#a"),
    ],
)
def test_a_chunks_url_leads_to_its_section(html, fragment):
    last = cut(f"<main id=main><h1>The <code>ant_s</code></h1><p>Ants.</p>{html}<p>Warm.</p></main>")[-1]
    assert (last["url"], last["headings"][0], last["headings"][-1]) == (
        f"http://a.test/{fragment}",
        "The ant_s",
        "Nests",
    )


def test_a_line_break_parts_the_words_of_a_heading():
    assert cut("<main><h1>Ant<b>s</b><br>and bees</h1><p>Small.")[0]["headings"] == ("Ants and bees",)


COPIES = {
    "/a": f"<main>{LONG}</main>",
    "/same": f"<main>{LONG}</main><footer>Other</footer>",
    "/more": f"<main>{LONG} Mind the queen.</main>",
    "/edit": f"{NOINDEX}<main>Edit</main>",
    "/header": Reply("<main>Private</main>", headers={"X-Robots-Tag": "noindex"}),
    "/old": "<meta http-equiv=refresh content='0; url=/a'>Moved",
}


@pytest.mark.parametrize(
    ("pages", "home", "options", "taken"),
    [
        (COPIES, "", {}, "/ /a /more"),
        (COPIES, "", {"with_noindex": True}, "/ /a /more /edit /header"),
        (COPIES, "", {"with_copies": True}, "/ /a /same /more"),
        ({"/a": NOINDEX + LONG}, NOINDEX, {}, "/ /a"),
        ({"/old": NOINDEX + LONG, "/a": LONG, "/b": LONG}, "", {}, "/ /a"),
    ],
)
def test_noindex_pages_and_copies_are_left_out(site, pages, home, options, taken):
    crawl(site, pages, home)
    wanted = {site.url + path for path in taken.split()}
    assert {row["url"] for row in exported(**options)} == wanted
    summary = antcrawl.export(STORE, "pages/", **options)
    assert {json.loads(path.read_text().split("\n")[1][5:]) for path in Path("pages").rglob("*.md")} == wanted
    assert sum(summary.left_out.values()) == len(pages) + 1 - len(wanted)


def test_what_cannot_be_known_or_recorded_is_said(site, monkeypatch):
    def refuse(*_):
        raise StoreError("it is read-only")

    crawl(site, {"/a": LONG})
    for size in (0, -1, "9"):
        with pytest.raises(UsageError, match="at least 20"):
            exported(chunk_size=size)
    monkeypatch.setattr(SqliteStore, "set_value", refuse)
    first, second, _ = antcrawl.export(STORE, "chunks.jsonl", changed_since="1h").notes
    assert "no export of chunks" in first and "read-only" in second
    assert LONG.strip() in Path("chunks.jsonl").read_text()


def test_llms_files_have_the_most_important_pages_first(site, monkeypatch):
    monkeypatch.setattr(llms, "MAIN_PAGES", 3)
    pages = {
        "/rare(1)": "<title>[Rare] &lt;b></title><a href=/hub>Hub</a>",
        "/notes.txt": Reply("```\nopen", headers={"Content-Type": "text/plain"}),
        "/hub": "<title>Hub</title><meta name=description content='All\nants'><h1>The hub</h1>Busy.",
    }
    site.routes = {"/": "<title>Ants</title><meta name=description content=Small>" + anchors(*pages), **pages}
    antcrawl.crawl(site.url, store=STORE, processes=1, documents=True)
    for name in ("llms.txt", "llms-full.txt"):
        antcrawl.export(STORE, name)
    assert Path("llms.txt").read_text().replace(site.url, "") == (
        "# Ants\n\n> Small\n\nThe pages of </>, with the most important first.\n\n## Pages\n\n- [Ants](/): Small\n"
        "- [Hub](/hub): All ants\n- [\\[Rare\\] \\<b>](/rare%281%29)\n\n## Optional\n\n- [/notes.txt](/notes.txt)\n"
    )
    full = Path("llms-full.txt").read_text().replace(site.url, "")
    assert re.findall("Source: (.*)", full) == ["/", "/hub", "/rare%281%29", "/notes.txt"]
    assert "# The hub\n\nSource: /hub\n\nBusy.\n" in full and full.endswith("```\nopen\n```\n")


def test_a_plain_export_reads_no_body(site, monkeypatch):
    crawl(site, {"/a": "<html lang=en><article><h1>Ants</h1><time datetime=2024-04-24>Then</time></article>"})
    monkeypatch.setattr(antcrawl.Page, "body", property(lambda page: pytest.fail(f"{page} was read")))
    antcrawl.export(STORE, "pages.jsonl")
    row = json.loads(Path("pages.jsonl").read_text().splitlines()[1])
    assert (row["language"], row["published"], row["h1"], row["word_count"]) == ("en", "2024-04-24", "Ants", 2)
