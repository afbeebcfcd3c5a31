# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""The scanner's loop: it takes each token, tells `Nesting` about it, and keeps what a check needs."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcmp, memcpy, memmove, memset

from antcrawl.extract.html.scanner import NeedsTreeError, source_checksum

cdef extern from *:
    const unsigned long SOURCE_CHECKSUM  # defined by `hatch_build.py`

# In an editable installation, the compiled file outlives an edit or a `git pull`.
checksum = source_checksum()
if checksum is not None and checksum != SOURCE_CHECKSUM:
    raise ImportError("its source has changed since it was compiled; install antcrawl again")

from antcrawl.extract.document import MAX_LINK_TEXT, MAX_LINKS, MAX_RAW_LENGTH
from antcrawl.extract.html.attributes import LINKING_TAGS, PREVIEW_IMAGES
from antcrawl.extract.html.facts import FACT_META_NAMES, FACT_TAGS
from antcrawl.extract.html.outline import MUTED_ROLES, MUTED_TAGS, OUTLINE_TAGS, SEPARATING_TAGS, stands_for_text
from antcrawl.extract.html.scanner.quirks import has_quirks
from antcrawl.extract.html.scanner.references import read_reference
from antcrawl.model.links import FRAGMENT, POSITION, LinkColumns

include "names.pxi"
include "vectors.pxi"
include "tokens.pxi"
include "text.pxi"
include "formatting.pxi"
include "nesting.pxi"
include "columns.pxi"
include "outline.pxi"

cdef Py_ssize_t LINK_LIMIT = MAX_LINKS
cdef Py_ssize_t MAX_REREAD = 20_000_000  # A long tag may be opened again for each of many paragraphs.
cdef frozenset META_NAMES = PREVIEW_IMAGES | FACT_META_NAMES  # all that `links_in` and `fact_in` look for


@cython.final
cdef class Scan:
    """Reads valid UTF-8 when it is made. `core.pyi` describes the results."""

    cdef readonly Columns columns
    cdef readonly list ids, names, unusual_links, elements, styled_elements
    cdef readonly str title
    cdef readonly Outline outline

    cdef Cursor end
    cdef Nesting nesting
    cdef LineCounter lines
    cdef Buffer scratch
    cdef Py_ssize_t link_count
    cdef Py_ssize_t reread  # bytes
    cdef Py_ssize_t ids_before_body
    cdef bint body_has_id
    cdef Cursor last_a, pre_start  # the name in the last `<a>`, and what follows the last `<pre>`
    # The `<a href>` that is open.
    cdef bint is_in_link
    cdef Tag link
    cdef unsigned int link_line, link_column
    cdef Py_ssize_t link_text_start
    cdef Span link_image  # the description of its first image; it starts at NULL if there is none
    # These are by the depth of an element in an `<a>`, in case that is split there.
    cdef Py_ssize_t id_counts[MAX_DEPTH + 1]
    cdef Py_ssize_t text_starts[MAX_DEPTH + 1]
    cdef Span first_images[MAX_DEPTH + 1]

    def __cinit__(self, bytes data not None, bint is_ascii, bint needs_outline=False):
        cdef Cursor start = data
        self.end = start + len(data)
        if holds(Span(start, self.end), 0):
            raise NeedsTreeError("a NUL byte")
        if begins_with(start, b"\xef\xbb\xbf", 3):
            start += 3
        self.ids, self.names, self.unusual_links, self.elements, self.styled_elements = [], [], [], [], []
        self.columns, self.nesting, self.scratch, self.lines = Columns(), Nesting(needs_outline), Buffer(), LineCounter()
        self.lines.at, self.lines.line = start, 1
        self.lines.is_ascii, self.lines.has_returns = is_ascii, holds(Span(start, self.end), b"\r")
        if needs_outline:
            self.outline = Outline(self.nesting, self.lines)
            self.outline.end = self.end
        self.read(start)
        if self.is_in_link:
            self.end_link()

    cdef int read(self, Cursor at) except -1:
        cdef Cursor start, end = self.end
        cdef Tag tag
        cdef int top, foreign_from
        while at < end:
            start = at
            if at[0] != b"<":
                at = find(at, end, b"<")
                self.on_text(Span(start, at))
            elif is_letter(at[1]):
                at = read_tag(at + 1, end, &tag)
                at = self.on_start_tag(&tag, Span(start, at)) if at else end
            elif at[1] == b"/" and is_letter(at[2]):
                at = read_tag(at + 2, end, &tag)
                if not at:
                    break
                top, foreign_from = self.nesting.top, self.nesting.foreign_from
                self.nesting.end(&tag)
                if self.outline is not None:
                    self.outline.on_end_tag(&tag, top, foreign_from != 0)
                self.on_closed()
            elif at[1] == b"!" or at[1] == b"?" or (at[1] == b"/" and at[2]):
                at = self.read_comment_or_doctype(at)
            else:
                at += 1
                self.on_text(Span(start, at))
        return 0

    cdef inline int on_text(self, Span text) except -1:
        if self.outline is not None:
            self.outline.on_text(text)
        if self.is_in_link or self.nesting.must_reopen():
            if text.start == self.pre_start:  # The first line break in a `<pre>` is no text.
                if text.start[0] == b"&":
                    raise NeedsTreeError("a character reference that begins a <pre>")
                text.start += 2 if begins_with(text.start, b"\r\n", 2) else text.start[0] in b"\r\n"
            self.nesting.text_in_body(text)
            if self.nesting.reopened:
                self.on_reopened()
            if self.is_in_link:
                self.columns.texts.add_decoded(text, IN_TEXT)
        elif self.nesting.phase < IN_BODY:
            self.nesting.text_before_body(text)
        return 0

    cdef inline int on_closed(self) except -1:
        """End the link, if the last tag has closed it."""
        if self.nesting.copies:
            self.on_split()
        elif self.is_in_link and not self.nesting.link_depth:
            self.end_link()
        return 0

    cdef bint may_copy(self, Tag* tag) noexcept:
        """Tell whether the scan can follow a copy of this element."""
        cdef bint bears_on_outline = has(tag, ID) or has(tag, ROLE) or has(tag, HIDDEN) or has(tag, ARIA_HIDDEN)
        return not may_have_styled_link(tag) and not (bears_on_outline and self.outline is not None)

    cdef int on_split(self) except -1:
        """Read the copies of an `<a>` that ended within blocks. Each has the text from its block to the next."""
        cdef Nesting nesting = self.nesting
        cdef Buffer texts = self.columns.texts
        cdef int copy, block, copies = nesting.copies
        cdef Py_ssize_t first = self.link_text_start, start = 0
        cdef Tag tag
        nesting.copies = 0
        read_tag(nesting.copied.start + 1, self.end, &tag)
        if tag.spelling.start != self.last_a or not self.may_copy(&tag):
            raise NeedsTreeError("formatting that ends within a block")
        self.link_count += copies
        if self.link_count > LINK_LIMIT:
            raise NeedsTreeError("too many links")
        if has_value(&tag, ID):
            name = self.scratch.decode(tag.values[ID], IN_ATTRIBUTE)
            for copy in range(copies):
                self.ids.insert(self.id_counts[nesting.split_blocks[copy]] + copy, name)
        if has_value(&tag, NAME):
            self.names += [self.names[len(self.names) - 1]] * copies
        if not has_value(&tag, HREF):
            return 0
        whole, texts.size = texts.data[first:texts.size], first
        for copy in range(copies):
            block = nesting.split_blocks[copy]
            texts.add_bytes(whole[start:self.text_starts[block] - first])
            if self.link_image.start > nesting.stack[block].spelling.start:
                self.link_image.start = NULL
            self.end_link()
            start, self.link_text_start = self.text_starts[block] - first, texts.size
            self.link_image = self.first_images[block]
        texts.add_bytes(whole[start:])
        return self.end_link()

    cdef int on_reopened(self) except -1:
        """Read the start tags of reopened elements again. Each copy has the attributes and position of the first."""
        cdef Nesting nesting = self.nesting
        cdef Tag tag
        cdef int depth
        for depth in range(nesting.reopened, nesting.reopened_end):
            read_tag(nesting.stack[depth].spelling.start + 1, self.end, &tag)
            self.reread += nesting.stack[depth].spelling.end - nesting.stack[depth].spelling.start
            if not self.may_copy(&tag):
                raise NeedsTreeError("unclosed formatting whose attributes matter")
            self.on_attributes(&tag, nesting.stack[depth].spelling, tag.name)
            if tag.name == A:
                self.start_link(&tag, &nesting.formatting.entries[nesting.formatting.at_depth(depth)])
        if self.reread > MAX_REREAD:
            raise NeedsTreeError("much unclosed formatting")
        nesting.reopened = 0
        return 0

    cdef Cursor read_comment_or_doctype(self, Cursor start) except NULL:
        cdef Cursor at
        if begins_with(start, b"<!--", 4):
            at = skip_comment(start + 4, self.end)
        else:
            at = find(start, self.end, b">")
            at += at < self.end
        if self.nesting.phase == INITIAL and begins_with(start, b"<!doctype", 9):
            self.nesting.phase, self.nesting.doctype = BEFORE_HTML, Span(start, at)
        elif self.nesting.foreign_from and begins_with(start, b"<![CDATA[", 9):
            raise NeedsTreeError("CDATA")
        elif b"antcrawl-ignore" in bytes_of(Span(start, at)):
            raise NeedsTreeError("ignored links")
        return at

    cdef inline Cursor on_start_tag(self, Tag* tag, Span source) except NULL:
        """Return where the next token begins."""
        cdef Nesting nesting = self.nesting
        cdef Name root = nesting.stack[nesting.foreign_from].name if nesting.foreign_from else tag.name
        cdef bint is_html = root != SVG and root != MATH
        cdef bint was_foreign = nesting.foreign_from != 0
        cdef Cursor at = source.end
        cdef Span content = Span(at, at)
        cdef Tag end_tag
        cdef Formatting* entry
        cdef int effect = nesting.start(tag, source)
        self.on_closed()
        if nesting.reopened:
            self.on_reopened()
        if effect != MADE:
            if effect == MERGED:
                self.on_merged(tag)
            return at
        if tag.name == TEMPLATE:
            return self.on_template(source)
        if tag.name == PRE or tag.name == LISTING:
            self.pre_start = at
        if self.is_in_link:
            self.on_tag_in_link(tag)
        if is_html and TRAITS[tag.name] & RAW_TEXT:
            at = content.end = find_end_of_raw_text(at, self.end, tag)
            at = (read_tag(at + 2, self.end, &end_tag) or self.end) if at < self.end else at
            if self.is_in_link:
                self.columns.texts.add_decoded(content, IN_RAW_TEXT)
            elif tag.name == TITLE and self.title is None:
                self.title = self.scratch.decode(content, IN_TEXT)
        elif tag.name == STYLE and not tag.closes_itself:
            content.end = find(at, self.end, b"<")
            if not begins_with(content.end, b"</style", 7):
                raise NeedsTreeError("markup in the <style> of an SVG")
        if self.outline is not None:
            self.outline.on_start_tag(tag, source, content, was_foreign)
        if has_known_attributes(tag):
            self.on_attributes(tag, source, root)
        if nesting.counts[A] and nesting.stack[nesting.top].spelling.start == tag.spelling.start:
            self.id_counts[nesting.top] = len(self.ids)
        if TRAITS[tag.name] & REPORTED and (tag.name != META or self.meta_matters(tag)):
            css = self.scratch.decode(content, IN_RAW_TEXT if is_html else IN_TEXT) if tag.name == STYLE else None
            self.elements.append((bytes_of(source), language_of(root), self.lines.position(source.start), css))
        elif tag.name == A:
            self.lines.advance(source.start)
            entry = &nesting.formatting.entries[nesting.formatting.last]
            entry.line, entry.column = self.lines.line, self.lines.column
            self.start_link(tag, entry)
        return at

    cdef int on_merged(self, Tag* tag) except -1:
        """Take a late `<html>` or `<body>`. Many pages have text or an image in their head, which begins the body."""
        cdef bint has_new_id = has(tag, ID) and not (tag.name == BODY and self.body_has_id)
        if may_have_styled_link(tag) or has(tag, IGNORE) or (
            (has_new_id or self.outline is not None) if tag.name == HTML else (has_new_id and self.outline is not None)
        ):
            raise NeedsTreeError("a late <html> or <body>")
        if has_new_id:
            if self.nesting.counts[A]:
                raise NeedsTreeError("a late <body> in a link")
            self.body_has_id = True
            if has_value(tag, ID):
                self.ids.insert(self.ids_before_body, self.scratch.decode(tag.values[ID], IN_ATTRIBUTE))
        return 0

    cdef Cursor on_template(self, Span source) except NULL:
        cdef Cursor end = skip_template(source.end, self.end)
        markup = bytes_of(Span(source.start, end)).lower()
        if b"shadowrootmode" in markup or b"-ignore" in markup:
            raise NeedsTreeError("a shadow root, or ignored links in a <template>")
        return end

    cdef int on_attributes(self, Tag* tag, Span source, Name root) except -1:
        if has(tag, IGNORE):
            raise NeedsTreeError("ignored links")
        if has_value(tag, SRCDOC):
            raise NeedsTreeError("srcdoc")
        if has_value(tag, ID):
            self.ids.append(self.scratch.decode(tag.values[ID], IN_ATTRIBUTE))
            self.ids_before_body += self.nesting.phase < IN_BODY
        self.body_has_id |= root == BODY and has(tag, ID)
        if tag.name == A and has_value(tag, NAME):
            self.names.append(self.scratch.decode(tag.values[NAME], IN_ATTRIBUTE))
        if may_have_styled_link(tag):
            self.styled_elements.append((bytes_of(source), language_of(root), self.lines.position(source.start)))
        return 0

    cdef bint meta_matters(self, Tag* tag) except -1:
        """Most do not, and differ on every page, so that Python could not remember them."""
        cdef int attribute
        for attribute in (NAME, PROPERTY):
            if has(tag, attribute) and self.scratch.decode(tag.values[attribute], IN_ATTRIBUTE).lower() in META_NAMES:
                return True
        return has(tag, CHARSET) or has(tag, HTTP_EQUIV)

    cdef inline int start_link(self, Tag* tag, Formatting* entry) except -1:
        cdef int attribute
        self.last_a = tag.spelling.start
        self.link_count += 1
        if self.link_count > LINK_LIMIT or has(tag, XLINK_HREF):
            raise NeedsTreeError("too many links, or xlink:href outside SVG")
        if has_value(tag, HREF):
            if self.is_in_link:
                raise NeedsTreeError("a link in a cell of another")
            self.link.present, self.link.values[HREF] = tag.present, tag.values[HREF]
            if tag.present & ~(1 | 1 << HREF):
                for attribute in (REL, REFERRER_POLICY, ALT, ARIA_LABEL, TITLE_ATTRIBUTE):
                    self.link.values[attribute] = tag.values[attribute]
            self.link_line, self.link_column = entry.line, entry.column
            self.nesting.link_depth = entry.depth
            self.is_in_link, self.link_image.start = True, NULL
            self.link_text_start = self.columns.texts.size
        return 0

    cdef inline int on_tag_in_link(self, Tag* tag) except -1:
        cdef Name name = tag.name
        cdef int depth, top = self.nesting.top
        cdef Span image
        if name == IMG:
            image = tag.values[ALT] if has(tag, ALT) else Span(tag.spelling.end, tag.spelling.end)
            if not self.link_image.start:
                self.link_image = image
            for depth in range(self.nesting.link_depth + 1, top + 1):
                if not self.first_images[depth].start:
                    self.first_images[depth] = image
        elif self.nesting.stack[top].spelling.start == tag.spelling.start:
            self.text_starts[top], self.first_images[top].start = self.columns.texts.size, NULL
        elif name == TEXTAREA or (name == TITLE and not self.nesting.foreign_from):
            raise NeedsTreeError("an element with its own rules for text, in a link")
        return 0

    cdef int end_link(self) except -1:
        cdef Buffer texts = self.columns.texts
        cdef Span href = self.link.values[HREF]
        self.is_in_link = False
        texts.trim_from(self.link_text_start, TEXT_LIMIT)
        if texts.size == self.link_text_start:
            texts.add_bytes(self.scratch.decode(self.link_label(), IN_ATTRIBUTE)[:TEXT_LIMIT].encode())
        relations, policy = self.link_attribute(REL), self.link_attribute(REFERRER_POLICY)
        if policy is not None or (relations is not None and has_unusual_relation(relations)):
            raw, text = self.scratch.decode(href, IN_ATTRIBUTE), texts.text(self.link_text_start, texts.size)
            self.unusual_links.append((raw, (self.link_line, self.link_column), text, relations, policy))
            texts.size = self.link_text_start
            return 0
        return self.columns.add_link(href, self.link_line, self.link_column)

    cdef inline str link_attribute(self, int attribute):
        return self.scratch.decode(self.link.values[attribute], IN_ATTRIBUTE) if has(&self.link, attribute) else None

    cdef Span link_label(self) noexcept:
        """What to show for a link without text."""
        cdef int attribute
        for attribute in (ALT, ARIA_LABEL, TITLE_ATTRIBUTE):
            if has_value(&self.link, attribute):
                return self.link.values[attribute]
        return self.link_image if self.link_image.start else Span(self.end, self.end)


cdef inline bint may_have_styled_link(Tag* tag) noexcept:
    cdef Span* style = &tag.values[STYLE_ATTRIBUTE]
    return has(tag, BACKGROUND) or (has(tag, STYLE_ATTRIBUTE) and (holds(style[0], b"(") or holds(style[0], b"&")))


cdef inline str language_of(Name root):
    return "svg" if root == SVG else "math" if root == MATH else "html"


cdef bint has_unusual_relation(str relations) except -1:
    """A vertical tab is a space to `split`, but not in HTML."""
    names = relations.replace("\v", "-").encode().lower().split()
    return b"nofollow" in names or b"noreferrer" in names
