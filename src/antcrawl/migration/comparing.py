"""Decides what has become of each old URL, and what it should lead to.

The first pass judges each URL by the new site's answer. The second looks for the content of those that are lost. The
third weighs each suggestion against the other old pages that claim the same new one. Rows wait in a temporary database.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from urllib.parse import unquote
from weakref import finalize

import msgspec

from antcrawl.crawling.outages import look_of
from antcrawl.index.spool import temporary_database, temporary_file_errors
from antcrawl.migration.catalogue import Catalogue
from antcrawl.migration.differences import Differences
from antcrawl.migration.matching import MUCH_TEXT, SAME_TEXT, SOME_TEXT, Match, Matcher, canonical_path
from antcrawl.migration.old_urls import OldUrl, OldUrls
from antcrawl.migration.pages import Page, Reading, has_content, overlap, slug_of, words_of
from antcrawl.migration.paths import front_of
from antcrawl.migration.side import NO_SUCH_PAGE, Answer, Side, is_document
from antcrawl.model.comparison import LOST, Change, ComparedUrl
from antcrawl.model.indexability import plain_url
from antcrawl.support.batches import batches

_SCHEMA = """
PRAGMA cache_size = -24000;
CREATE TABLE urls (path PRIMARY KEY, change, url) WITHOUT ROWID;
CREATE TABLE unreached (path);
CREATE TABLE old (path PRIMARY KEY, name, slug) WITHOUT ROWID;
CREATE TABLE landings (target, name, path, is_proved, PRIMARY KEY (target, name, path)) WITHOUT ROWID;
CREATE TABLE searches (id INTEGER PRIMARY KEY, search);
CREATE TABLE documents (path);
CREATE TABLE matches (id INTEGER PRIMARY KEY, match);
CREATE TABLE claims (target, content_id, score, path, PRIMARY KEY (target, content_id)) WITHOUT ROWID;
"""
_CLAIM = """INSERT INTO claims VALUES (?, ?, ?, ?)
    ON CONFLICT (target, content_id) DO UPDATE SET score = max(score, excluded.score)"""
_NOT_FOUND = re.compile(r"(?:error |oops )?(?:404(?: error)?|(?:404 )?(?:page |file )?not found(?: 404)?)")
_WRONG_TARGET_LEAD = 0.2
_RIVAL_SLACK = 0.05
_MANY_NAMES = 5  # Fewer pages are often merged into one.
_CROWDED = """SELECT path, is_proved, names FROM landings
    JOIN (SELECT target, count(DISTINCT name) AS names FROM landings GROUP BY 1 HAVING names >= ?) USING (target)"""


class _Search(msgspec.Struct, array_like=True):
    """An old URL whose content is to be looked for."""

    path: str
    page: Page
    landing_score: float = 0.0  # This says how well the page fits that the URL gives now.


_encode = msgspec.msgpack.Encoder().encode
_URL = msgspec.msgpack.Decoder(ComparedUrl)
_SEARCH = msgspec.msgpack.Decoder(_Search)
_MATCH = msgspec.msgpack.Decoder(Match)


class ComparedUrls:
    """The rows of a comparison, in the order of their paths. Each loop reads them from a temporary file."""

    def __init__(self) -> None:
        self.private = 0  # This counts the URLs that are left out because neither site lets them be read.
        with temporary_file_errors():
            self.db = temporary_database(_SCHEMA)
        finalize(self, self.db.close)

    def __iter__(self) -> Iterator[ComparedUrl]:
        with temporary_file_errors():
            yield from (_URL.decode(data) for (data,) in self.db.execute("SELECT url FROM urls ORDER BY path"))

    def __contains__(self, url: object) -> bool:
        return any(url == one for one in self)

    def __len__(self) -> int:
        return self.counts().total()

    def counts(self) -> Counter[str]:
        return Counter(dict(self.db.execute("SELECT change, count(*) FROM urls GROUP BY change")))

    def unreached(self) -> Iterator[str]:
        """Give the new site's pages to which no old URL leads, whether or not they are known to be added."""
        with temporary_file_errors():
            yield from (path for (path,) in self.db.execute("SELECT path FROM unreached"))

    def get(self, path: str) -> ComparedUrl:
        return _URL.decode(self.db.execute("SELECT url FROM urls WHERE path = ?", (path,)).fetchone()[0])

    def put(self, url: ComparedUrl) -> None:
        self.db.execute("INSERT OR REPLACE INTO urls VALUES (?, ?, ?)", (url.path, url.change.value, _encode(url)))

    def has(self, path: str) -> bool:
        return self.db.execute("SELECT 1 FROM urls WHERE path = ?", (path,)).fetchone() is not None


def compare(old: OldUrls, new: Side, tick: Callable[[], None] = lambda: None) -> ComparedUrls:
    """Compare two sites. `tick` is called for each page or URL of each pass."""
    with temporary_file_errors():
        return _Comparing(old, new, tick).run()


class _Comparing:
    def __init__(self, old: OldUrls, new: Side, tick: Callable[[], None]) -> None:
        self._old, self._new, self._tick = old, new, tick
        self._reading = Reading([old.side, new] if old.side else [new])
        self._pages = Catalogue(new, self._reading, tick)
        self._matcher = Matcher(old.side, self._pages, self._reading)
        self._differences = Differences(old.paths, new.paths, self._pages.canonical_sites)
        self._urls = ComparedUrls()
        self._db = self._urls.db
        # A site may send a URL that it lacks to one place, or answer it with a page.
        folders = [new.paths.home, *(() if new.is_stored else old.sections)]
        answers = new.answers([folder + NO_SUCH_PAGE for folder in folders])
        unknown = answers[0]
        if unknown.fault:  # A login page there is no new page.
            self._pages.mark_reached(unknown.end, False)
        self._fallback_end = None if unknown.fault or NO_SUCH_PAGE in unknown.end else unknown.end
        self._fallback_pages = {
            folder: self._reading.page(new, one.end, one.row)
            for folder, one in zip(folders, answers, strict=True)
            if NO_SUCH_PAGE in one.end and one.row and has_content(one.row)
        }

    def run(self) -> ComparedUrls:
        for some in batches(self._old):
            for old, answer in zip(some, self._new.answers([one.path for one in some]), strict=True):
                self._tick()
                if self._urls.has(old.path) or not self._old.admits(old.path, self._new.paths):
                    continue
                if old.is_private and answer.fault is Change.UNVERIFIED:
                    self._urls.private += 1
                else:
                    self._urls.put(self._judge(old, answer))
        self._judge_crowds()
        self._search()
        self._settle()
        self._follow_pages()
        # A page is new only if all of the old site is known, and a list may name just a part.
        is_old_known = self._old.side and not self._old.side.gaps
        for path in self._unreached_pages() if self._new.is_explored else ():
            self._db.execute("INSERT INTO unreached VALUES (?)", (path,))
            if is_old_known:
                self._urls.put(ComparedUrl(path, Change.ADDED, status=200))
        return self._urls

    def _judge(self, old: OldUrl, answer: Answer) -> ComparedUrl:
        side = self._old.side
        was = self._reading.page(side, old.end, old.row) if side and old.row else Page(old.path, is_known=False)
        self._db.execute(
            "INSERT OR IGNORE INTO old VALUES (?, ?, ?)", (front_of(was.path), was.name, slug_of(was.path))
        )
        url = ComparedUrl(old.path, Change.KEPT, redirects=answer.redirects, status=answer.status)
        url.to = answer.end if answer.redirects else None
        now = self._pages.at(self._new.path_of(answer.row.url) or "") if answer.row else None
        fault, url.message = (answer.fault, answer.message) if now is None else self._stand_in(was, now, answer)
        if not fault and answer.redirects and answer.end != old.end:
            url.change, url.message = self._judge_move(old, was, now, answer)
        url.change = fault or url.change
        if url.change in LOST and (doubt := old.doubt or self._doubt_of_new_site()):
            url.change, url.message = Change.UNVERIFIED, f"{url.message}, but {doubt}"
        if now:
            self._pages.mark_reached(now.path, was.content_id == now.content_id)
        if url.change in LOST:
            self._look_for(_Search(url.path, was))
        elif url.change is not Change.UNVERIFIED and not old.is_private:
            if now:
                self._compare_pages(url, was, now)
            if url.change is Change.MOVED and not answer.names_section:
                self._note_landing(url, was, now)
        return url

    def _judge_move(self, old: OldUrl, was: Page, now: Page | None, answer: Answer) -> tuple[Change, str]:
        if self._is_sent_home(old, was, now, answer):
            return Change.MISDIRECTED, "it redirects to the home page"
        if answer.end == self._fallback_end and not self._belongs_at(was, now):
            return Change.MISDIRECTED, "it redirects as a URL that cannot exist does"
        is_inside = answer.end.startswith("/")
        return Change.MOVED, "" if is_inside else "it leaves the site, so its destination was not requested"

    def _doubt_of_new_site(self) -> str:
        return "no page of the new site works" if self._new.is_explored and not self._pages.count else ""

    def _note_landing(self, url: ComparedUrl, was: Page, now: Page | None) -> None:
        """Record a redirect to a page that is not seen to be the old one, or to have taken in its text."""
        texts = self._matcher.texts(was, now) if now else None
        if not (self._belongs_at(was, now) or (texts and texts.left >= SOME_TEXT)):
            name = " ".join(word for word in slug_of(was.path).split() if not word.isdigit())
            self._db.execute("INSERT INTO landings VALUES (?, ?, ?, ?)", (url.to, name, url.path, texts is not None))

    def _judge_crowds(self) -> None:
        """Many URLs that lead to one page were either merged there or dropped, and only their texts can tell which."""
        for path, is_proved, names in self._db.execute(_CROWDED, (_MANY_NAMES,)):
            url = self._urls.get(path)
            crowd, url.differences = f"URLs of {names:,} names redirect to {url.to}", {}
            if is_proved:
                url.change, url.message = Change.MISDIRECTED, f"{crowd}, which lacks their text"
            else:
                url.change, url.message = Change.UNVERIFIED, f"{crowd}, and no text shows that they belong there"
            self._urls.put(url)
            if not self._old.side:  # A page that is known is being looked for already.
                self._look_for(_Search(path, Page(path, is_known=False), -_WRONG_TARGET_LEAD))

    def _stand_in(self, was: Page, now: Page, answer: Answer) -> tuple[Change | None, str]:
        """Tell whether a page that answers 200 only stands in for one that is missing, or for a site that is away."""
        if was.content_id == now.content_id and not now.is_shell:
            return None, ""
        pages, is_renamed = self._pages, not was.is_known or was.title != now.title
        assert answer.row and answer.row.current
        if is_renamed and was.name != now.name and look_of(answer.row.url, answer.row.current).is_notice:
            return Change.UNVERIFIED, "it is a maintenance page"
        is_fallback = not self._new.is_home(answer.end) and self._is_fallback(was, now, answer.path)
        if is_fallback is None:
            return Change.UNVERIFIED, "it has too little text to tell it from the page for a URL that cannot exist"
        is_repeated = bool(is_fallback) or now.content_id in pages.repeated
        if is_repeated and now.is_shell:
            return Change.UNVERIFIED, "it is an empty shell, the same for every URL; --render reads it"
        is_error = is_renamed and _NOT_FOUND.fullmatch(now.name or now.title.lower())
        ignores_query = "?" in answer.end and self._ignores_query(was, now, answer.end)
        if not (is_error or is_repeated or ignores_query):
            return None, ""
        likeness = self._matcher.likeness(was, now)
        if (
            likeness.same_title
            if likeness.text is None
            else likeness.text >= (SAME_TEXT if ignores_query else SOME_TEXT)
        ):
            return None, ""
        if is_repeated and pages.distinct == 1 and not is_error:
            return Change.UNVERIFIED, "every URL of the new site gives one page"
        if is_error:
            return Change.MISSING, f"it answers {answer.status} with an error page"
        if ignores_query:
            return Change.MISSING, "the new site ignores its query, and shows another page"
        if is_fallback:
            return Change.MISSING, "it gives the same page as a URL that cannot exist"
        is_copy = not was.is_known and not self._new.is_home(canonical_path(self._new, now) or "/")
        if is_copy or self._new.is_home(answer.end):
            return None, ""
        return Change.MISSING, f"it gives the same page as {pages.repeated[now.content_id] - 1:,} other URLs"

    def _is_fallback(self, was: Page, now: Page, asked: str) -> bool | None:
        """Whether it is the page for a URL that cannot exist, which may quote the URL. It is None if nothing tells."""
        pages = self._fallback_pages
        fallback = pages.get(self._old.section_of(asked) or "") or pages.get(self._new.paths.home)
        if not was.is_known and front_of(now.path) in map(front_of, pages):
            return False  # A folder's own page is often its catch-all.
        if fallback is None or (was.name and was.name == now.name):
            return False
        if fallback.content_id == now.content_id:
            return True
        differing = set(words_of(fallback.title)) ^ set(words_of(now.title))
        if not differing.issubset(words_of(f"{fallback.path} {unquote(now.path)}")):
            return False
        if differing and differing.isdisjoint(words_of(NO_SUCH_PAGE)):
            return False  # The title names this page, where that of the other quotes nothing.
        texts = overlap(self._reading.own_text(self._new, fallback), self._pages.text_of(now))
        if texts:
            return texts.likeness >= SAME_TEXT
        return was.title != now.title if was.is_known else None

    def _belongs_at(self, was: Page, now: Page | None) -> bool:
        if now is None:
            return False
        likeness = self._matcher.likeness(was, now)
        is_home = self._new.is_home(now.path) and (self._old.side or self._new).is_home(was.path)
        return is_home or likeness.is_plausible or front_of(was.path) == front_of(now.path)

    def _ignores_query(self, was: Page, now: Page, path: str) -> bool:
        """Without the old page, only a query on the home page is taken to name a page, as in `/?p=7`."""
        bare = path.partition("?")[0]
        if not (was.is_known or self._new.is_home(bare)):
            return False
        if "?" not in now.path or front_of(canonical_path(self._new, now) or path) == front_of(bare):
            return True
        plain = self._pages.at(bare)
        return plain.content_id == now.content_id if plain else self._pages.count_of(now.content_id) > 1

    def _is_sent_home(self, old: OldUrl, was: Page, now: Page | None, answer: Answer) -> bool:
        new, side = self._new, self._old.side
        if not any(new.is_home(one.to) for one in answer.redirects) or (side or new).is_home(old.end):
            return False
        is_folder_moved = not side and new.paths.home != "/" and f"{front_of(old.path)}/" in self._old.sections
        if is_folder_moved or self._old.is_top(old.path):
            return False
        texts = now and self._matcher.texts(was, now)
        return not (texts and texts.likeness >= MUCH_TEXT)

    def _compare_pages(self, url: ComparedUrl, was: Page, now: Page) -> None:
        url.differences = dict(self._differences.between(was, now, self._matcher.texts(was, now)))
        if was.content_id == now.content_id or not (was.is_known or url.to):
            self._db.execute(_CLAIM, (now.path, was.content_id, 1.0, was.path))
        elif was.is_known:
            likeness = self._matcher.likeness(was, now)
            self._db.execute(_CLAIM, (now.path, was.content_id, likeness.score, was.path))
            is_replaced = not url.redirects and url.differences.keys() >= {"title", "text"}
            if (url.change is Change.MOVED or is_replaced) and likeness.score < 1 - _WRONG_TARGET_LEAD:
                self._look_for(_Search(url.path, was, likeness.score))

    def _look_for(self, search: _Search) -> None:
        self._db.execute("INSERT INTO searches VALUES (NULL, ?)", (_encode(search),))

    def _search(self) -> None:
        for number, data in self._db.execute("SELECT id, search FROM searches"):
            search = _SEARCH.decode(data)
            page = search.page
            if not page.is_known:
                page.is_document = is_document(page.path, None)
            if page.is_document:
                self._db.execute("INSERT INTO documents VALUES (?)", (search.path,))
            if match := self._matcher.best(page, search.path):
                self._db.execute("INSERT INTO matches VALUES (?, ?)", (number, _encode(match)))
                if page.is_known:
                    self._db.execute(_CLAIM, (match.path, page.content_id, match.likeness.score, page.path))
            self._tick()

    def _settle(self) -> None:
        for index in ("ON claims (target, score)", "ON old (name)", "ON old (slug)"):
            self._db.execute(f'CREATE INDEX "{index}" {index}')
        for data, found in self._db.execute("SELECT search, match FROM searches JOIN matches USING (id)"):
            search, match = _SEARCH.decode(data), _MATCH.decode(found)
            url, doubt = self._urls.get(search.path), self._contest(search.page, match)
            if doubt is None or match.path == url.to:
                continue
            if url.change not in LOST:
                if doubt or not (message := self._misdirection(url, search, match)):
                    continue
                url.change, url.message, url.differences = Change.MISDIRECTED, message, {}
            url.suggestion, url.sure = match.path, not doubt
            url.why = match.likeness.describe() + (f", but {doubt}" if doubt else "")
            self._urls.put(url)

    def _follow_pages(self) -> None:
        """Look for a lost document, such as a post's feed, below the new place of the page that it lay below."""
        for (path,) in self._db.execute("SELECT path FROM documents"):
            url, (above, _, name) = self._urls.get(path), path.rstrip("/").rpartition("/")
            spellings = filter(self._urls.has, (above + "/", above))
            if url.change in LOST and not url.sure and (page := next(map(self._urls.get, spellings), None)):
                place = page.to if page.change is Change.MOVED else page.suggestion if page.sure else None
                paths = (f"{place.rstrip('/')}/{name}{end}" for end in ("", "/")) if place else ()
                if found := next((one for one in paths if one != url.to and self._is_new_page(one)), None):
                    url.suggestion, url.sure, url.why = found, True, f"the same name, below what was {page.path}"
                    self._urls.put(url)

    def _is_new_page(self, path: str) -> bool:
        """One that the old site had too is another document, as is the feed of a blog into which a post was merged."""
        return self._pages.at(path) is not None and not self._urls.has(path)

    def _misdirection(self, url: ComparedUrl, search: _Search, match: Match) -> str | None:
        """Say what is wrong with a URL that works, if its content is surely elsewhere.

        Without a redirect it must show another old page, since a URL such as `/latest` is meant to get new content.
        """
        least = search.landing_score + _WRONG_TARGET_LEAD
        if match.likeness.score < least:
            return None
        if url.redirects:
            return "it redirects to other content"
        query = "SELECT path FROM claims WHERE target = ? AND score >= ? ORDER BY score DESC LIMIT 1"
        other = self._db.execute(query, (url.path, max(least, MUCH_TEXT))).fetchone()
        return f"it shows the page that was at {other[0]}" if other else None

    def _contest(self, page: Page, match: Match) -> str | None:
        """Give the doubt about a match, which is empty if there is none. None means that the page is another's."""
        likeness = match.likeness
        if page.is_document and likeness.text is None and self._is_shared("slug", slug_of(page.path)):
            return None  # A name such as `feed` says nothing of a document.
        query = "SELECT score, path FROM claims WHERE target = ? AND (content_id != ? OR NOT content_id)"
        rival = self._db.execute(f"{query} ORDER BY score DESC LIMIT 1", (match.path, page.content_id)).fetchone()
        is_copy = (likeness.text or 0) >= 0.95 and likeness.same_title
        if rival and rival[0] > likeness.score - _RIVAL_SLACK and not is_copy:
            is_outdone = page.is_known and rival[0] > likeness.score + _WRONG_TARGET_LEAD
            is_weak = (likeness.text or 0) < SAME_TEXT or not (likeness.same_title or likeness.same_slug)
            return None if is_outdone and is_weak else f"that page also fits {rival[1]}"
        if match.needs_unique and not match.doubt:
            keys = [("name", page.name)] * likeness.same_title + [("slug", slug_of(page.path))] * likeness.same_slug
            if all(self._is_shared(*key) for key in keys):
                return "other old pages have that too"
        return match.doubt

    def _is_shared(self, column: str, value: str) -> bool:
        return len(self._db.execute(f"SELECT 1 FROM old WHERE {column} = ? LIMIT 2", (value,)).fetchall()) > 1

    def _unreached_pages(self) -> Iterator[str]:
        """Leave out views, a folder's error page, and other spellings of a page that an old URL leads to."""
        for page in self._pages.unreached():
            path, plain = page.path, plain_url(page.path)
            is_view = "?" in path and (page.noindex or canonical_path(self._new, page) not in (None, path))
            is_spelling = any(map(self._urls.has, (path, plain + "/", plain + "/index.html")))
            is_unseen = plain == "/404" or self._new.is_hidden(path)
            if not (is_view or is_spelling or is_unseen) and self._old.admits(path, self._new.paths):
                yield path
