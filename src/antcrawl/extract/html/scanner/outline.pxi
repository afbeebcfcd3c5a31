# What `html.outline` reads from a tree, gathered as the tokens pass. Only the audit asks for it.

cdef enum:
    NOTED = 1
    MUTES = 2
    SEPARATES = 4

cdef unsigned char PARTS[MAX_NAMES]  # the part that each tag plays
cdef Name H1 = number("h1"), MAIN = number("main"), LINK = number("link"), INPUT = number("input")
cdef frozenset ROLES_THAT_MUTE = frozenset(role.encode() for role in MUTED_ROLES)


cdef declare_parts():
    for part, names in ((NOTED, OUTLINE_TAGS), (MUTES, MUTED_TAGS), (SEPARATES, SEPARATING_TAGS)):
        for name in names:
            PARTS[number(name)] |= <unsigned char>part


declare_parts()


cdef struct Region:  # An element whose content is treated apart. The depth is 0 unless it is open.
    int depth
    Cursor spelling


@cython.final
cdef class Outline:
    cdef readonly list tags
    cdef Nesting nesting
    cdef LineCounter lines
    cdef Cursor end  # of the page
    cdef Buffer words, heading, id_positions, scratch
    cdef Region muted, hidden, main, h1
    cdef list heading_tags  # These are read only if the heading has no text.
    cdef bint has_main, has_h1

    def __cinit__(self, Nesting nesting, LineCounter lines):
        self.nesting, self.lines, self.tags, self.heading_tags = nesting, lines, [], []
        self.words, self.heading, self.id_positions, self.scratch = Buffer(), Buffer(), Buffer(), Buffer()

    def texts(self):
        cdef bytes text = spaced(self.words)
        cdef Cursor start = text
        return spaced(self.heading) if self.found_h1() else None, text, count_byte(start, start + len(text), b" ")

    cdef bint found_h1(self) except -1:
        """Whether the headings so far hold anything. Empty ones are forgotten."""
        if not self.has_h1:
            self.has_h1 = len(spaced(self.heading)) > 0
            while self.heading_tags and not self.has_h1:
                name, attributes = read_start_tag(self.heading_tags.pop())
                self.has_h1 = stands_for_text(name, attributes.get)
            if not self.has_h1:
                self.heading.size = 0
        return self.has_h1

    def positions_of_ids(self):
        return list(POSITION.iter_unpack(self.id_positions.data[:self.id_positions.size]))

    cdef inline bint takes_words(self) noexcept:
        return not self.muted.depth and (self.main.depth or not self.has_main)

    cdef inline int on_text(self, Span text) except -1:
        cdef Py_ssize_t length
        if TRAITS[self.nesting.current()] & TABLE_FRAME and skip_space(text.start) < text.end:
            raise NeedsTreeError("text between a table's cells")
        if self.h1.depth and not self.nesting.foreign_from:
            self.heading.add_decoded(text, IN_TEXT)
        if self.takes_words():
            length = text.end - text.start
            if self.words.size + length + 32 > self.words.capacity:
                self.words.grow(4 * (self.words.size + length + 32))
            if copy_without(b"&", text.start, length, self.end, self.words.data + self.words.size):
                self.words.size += length  # A carriage return becomes a space later, as a line feed would.
            else:
                self.words.add_decoded(text, IN_TEXT)
        return 0

    cdef inline int separate(self) except -1:
        if self.h1.depth:
            self.heading.add_byte(b" ")
        if self.takes_words():
            self.words.add_byte(b" ")
        return 0

    cdef inline void leave(self, Region* region) noexcept:
        cdef int depth = region.depth
        if depth and (depth > self.nesting.top or self.nesting.stack[depth].spelling.start != region.spelling):
            region.depth = 0

    cdef inline void leave_closed_regions(self) noexcept:
        self.leave(&self.muted)
        self.leave(&self.hidden)
        self.leave(&self.main)
        self.leave(&self.h1)

    cdef inline int on_end_tag(self, Tag* tag, int top_before, bint was_foreign) except -1:
        cdef int depth
        cdef bint separates = tag.name == P or tag.name == BR  # Alone, each of these makes an element.
        for depth in range(self.nesting.top + 1, top_before + 1):
            separates |= PARTS[self.nesting.stack[depth].name] & SEPARATES != 0
        self.leave_closed_regions()
        return self.separate() if separates and not was_foreign else 0

    cdef int on_start_tag(self, Tag* tag, Span source, Span content, bint was_foreign) except -1:
        if has_value(tag, ID):
            self.lines.advance(source.start)
            self.id_positions.add_number(self.lines.line)
            self.id_positions.add_number(self.lines.column)
        if was_foreign:
            return 0
        self.leave_closed_regions()
        if PARTS[tag.name] & SEPARATES:
            self.separate()
        if PARTS[tag.name] & NOTED and self.may_matter(tag, source):
            text = self.scratch.decode(content, IN_RAW_TEXT) if tag.name == SCRIPT else ""
            in_head = self.nesting.phase != IN_BODY and tag.name != HTML
            is_hidden = self.hidden.depth != 0 or self.nesting.phase == IN_HEAD_NOSCRIPT
            self.tags.append((bytes_of(source), self.lines.position(source.start), text, in_head, is_hidden))
        if self.nesting.stack[self.nesting.top].spelling.start == tag.spelling.start:
            self.enter(tag)
        if self.h1.depth:
            self.heading_tags.append(bytes_of(source))
        return 0

    cdef bint may_matter(self, Tag* tag, Span source) except -1:
        """Rule out the commonest of the tags that say nothing to the audit."""
        if tag.name == SCRIPT:
            return holds(source, b"+") or holds(source, b"&")  # as in "application/ld+json"
        if tag.name == INPUT:
            return holds(source, b"&") or b"image" in bytes_of(source).lower()
        if tag.name == LINK:
            return has(tag, REL) and self.value(tag, REL) != b"stylesheet"
        if tag.name == META:
            return has(tag, NAME) and self.value(tag, NAME).lower() in (b"description", b"robots", b"googlebot")
        return True

    cdef int enter(self, Tag* tag) except -1:
        cdef Region region = Region(self.nesting.top, tag.spelling.start)
        if not (has_known_attributes(tag) or PARTS[tag.name] & MUTES or tag.name == MAIN or tag.name == H1):
            return 0
        role = self.value(tag, ROLE)
        if not self.muted.depth and (PARTS[tag.name] & MUTES or (role is not None and role in ROLES_THAT_MUTE)):
            self.muted = region
        if not self.hidden.depth and (
            tag.name == NOSCRIPT or has(tag, HIDDEN) or (has(tag, ARIA_HIDDEN) and self.value(tag, ARIA_HIDDEN) == b"true")
        ):
            self.hidden = region
        if self.nesting.foreign_from:
            return 0
        if not self.has_main and not self.muted.depth and (tag.name == MAIN or role == b"main"):
            self.main, self.has_main, self.words.size = region, True, 0
        if tag.name == H1 or (role == b"heading" and self.value(tag, ARIA_LEVEL) == b"1"):
            if not (self.h1.depth or self.found_h1()):
                self.h1 = region
        return 0

    cdef inline bytes value(self, Tag* tag, int attribute):
        if not has(tag, attribute):
            return None
        self.scratch.size = 0
        self.scratch.add_decoded(tag.values[attribute], IN_ATTRIBUTE)
        return self.scratch.data[:self.scratch.size]


cdef bytes spaced(Buffer buffer):
    """The words, with one space between them."""
    cdef bytes room = PyBytes_FromStringAndSize(NULL, buffer.size + 1)
    cdef unsigned char* start = room
    cdef Py_ssize_t size = copy_words(buffer.data, buffer.data + buffer.size, start) - start
    return start[:size - (size > 0 and start[size - 1] == b" ")]
