# The stack of open elements, kept as tree construction would keep it.
#
# It tells where an `<a>` ends and which tags make no element. Wherever the parser would copy, move or merge
# elements, it raises `NeedsTreeError`. The depth is limited, so every search of the stack takes bounded time.

cdef enum:
    MAX_DEPTH = 200
    NOT_OPEN = -1

cdef enum Phase:
    INITIAL, BEFORE_HTML, BEFORE_HEAD, IN_HEAD, IN_HEAD_NOSCRIPT, AFTER_HEAD, IN_BODY

cdef struct OpenElement:
    Name name
    Span spelling


@cython.final
cdef class Nesting:
    cdef OpenElement stack[MAX_DEPTH + 1]  # from 1. Entry 0 stands for the body, and has no name.
    cdef int top
    cdef unsigned char counts[MAX_NAMES]  # how many of each name are open
    cdef int foreign_from  # the depth of the `<svg>` or `<math>` that is open, or 0
    cdef Phase phase
    cdef bint is_standard  # the doctype rules out quirks mode

    cdef inline Name current(self) noexcept:
        return self.stack[self.top].name

    cdef inline int push(self, Name name, Span spelling) except -1:
        if self.top == MAX_DEPTH:
            raise NeedsTreeError("deep nesting")
        self.top += 1
        self.stack[self.top] = OpenElement(name, spelling)
        self.counts[name] += 1
        return 0

    cdef inline void pop(self) noexcept:
        self.counts[self.current()] -= 1
        self.top -= 1

    cdef inline int close_above(self, int depth, bint ends_cell) except -1:
        """Close elements whose end tags are missing. Formatting does not outlive a table's cell."""
        cdef Name name
        while self.top > depth:
            name = self.current()
            if name == A or name == FORM or name == OBJECT or (TRAITS[name] & FORMATTING and not ends_cell):
                raise NeedsTreeError("an unclosed link, form or formatting element")
            self.pop()
        return 0

    cdef inline int close(self, int depth) except -1:
        if depth != NOT_OPEN:
            self.close_above(depth, False)
            self.pop()
        return 0

    cdef inline int in_scope(self, Name name, Name boundary, Name other_boundary) noexcept:
        """The depth of the nearest such element, unless a boundary hides it."""
        cdef int depth = self.top
        cdef Name found
        while self.counts[name] and depth:
            found = self.stack[depth].name
            if found == name:
                return depth
            if TRAITS[found] & SCOPE or found == boundary or found == other_boundary:
                break
            depth -= 1
        return NOT_OPEN

    cdef inline bint is_named(self, int depth, Tag* tag) noexcept:
        cdef Span spelling = self.stack[depth].spelling
        cdef Py_ssize_t length = tag.spelling.end - tag.spelling.start
        if self.stack[depth].name != tag.name or tag.name != UNKNOWN:
            return self.stack[depth].name == tag.name
        return spelling.end - spelling.start == length and begins_with(spelling.start, tag.spelling.start, length)

    cdef int text_before_body(self, Span text) except -1:
        cdef Cursor at = skip_space(text.start)
        if at < text.end:
            if at[0] == b"&":
                raise NeedsTreeError("a character reference before the body")  # it may stand for a space
            self.phase = IN_BODY
        return 0

    cdef inline bint start(self, Tag* tag) except -1:
        """Return False if the tag makes no element of its own."""
        cdef Name name = tag.name
        cdef unsigned int traits = TRAITS[name]
        if self.foreign_from:
            return self.start_foreign(tag)
        if traits & UNSUPPORTED:
            raise NeedsTreeError(f"<{bytes_of(tag.spelling).decode().lower()}>")
        if self.counts[SELECT] and name != OPTION and name != OPTGROUP:
            raise NeedsTreeError("markup in a <select>")
        if name == HTML or name == HEAD or name == BODY:
            return self.start_outer(name)
        if self.phase != IN_BODY and self.start_in_head(name):
            return True
        if traits & TABLE_PART:
            self.make_room_in_table(name)
        elif TRAITS[self.current()] & TABLE_FRAME and name != SCRIPT and name != STYLE:
            raise NeedsTreeError("an element between a table's cells")
        elif traits & OWN_RULE:
            self.apply_own_rule(name)
        elif traits & CLOSES_P:
            self.close_p()
        if name == SVG or name == MATH:
            if not tag.closes_itself:
                self.push(name, tag.spelling)
                self.foreign_from = self.top
        elif not traits & (VOID | RAW_TEXT):
            self.push(name, tag.spelling)
        return True

    cdef inline int close_p(self) except -1:
        return self.close(self.in_scope(P, BUTTON, BUTTON))

    cdef bint start_outer(self, Name name) noexcept:
        cdef Phase phase = BEFORE_HEAD if name == HTML else IN_HEAD if name == HEAD else IN_BODY
        if self.phase >= phase:
            return False
        self.phase = phase
        return True

    cdef bint start_in_head(self, Name name) except -1:
        """Return False if the element begins the body instead."""
        if name == NOSCRIPT and self.phase == IN_HEAD_NOSCRIPT:
            raise NeedsTreeError("a <noscript> in another")
        if name == NOSCRIPT and self.phase <= IN_HEAD:
            self.phase = IN_HEAD_NOSCRIPT
        elif not TRAITS[name] & OF_HEAD:
            self.phase = IN_BODY
        elif self.phase < IN_HEAD or (self.phase == IN_HEAD_NOSCRIPT and not TRAITS[name] & OF_HEAD_NOSCRIPT):
            self.phase = IN_HEAD
        return self.phase != IN_BODY

    cdef bint start_foreign(self, Tag* tag) except -1:
        if TRAITS[tag.name] & LEAVES_FOREIGN or TRAITS[self.current()] & HOLDS_HTML:
            raise NeedsTreeError("HTML in SVG or MathML")
        if tag.name == A or tag.name == BASE or tag.name == TEMPLATE:
            raise NeedsTreeError("<a>, <base> or <template> in SVG or MathML")
        if not tag.closes_itself:
            self.push(tag.name, tag.spelling)
        return True

    cdef int apply_own_rule(self, Name name) except -1:
        """Close what a start tag closes."""
        if name == A or name == BUTTON or name == FORM:
            if self.counts[name]:
                raise NeedsTreeError("a link, button or form in another")
        elif name == LI:
            self.close_item(LI, LI)
        elif name == DD or name == DT:
            self.close_item(DD, DT)
        elif name == TABLE:
            if self.counts[A] or (not self.is_standard and self.in_scope(P, BUTTON, BUTTON) != NOT_OPEN):
                raise NeedsTreeError("a table in a link, or in a paragraph of an old page")
            self.close_p()
        elif name == OPTION or name == OPTGROUP:
            if self.current() == OPTION:
                self.pop()
            if name == OPTGROUP and self.current() == OPTGROUP and self.counts[SELECT]:
                self.pop()
        elif not TRAITS[name] & HEADING and self.counts[RUBY] and self.current() != RUBY:
            raise NeedsTreeError("an unclosed part of a <ruby>")
        if TRAITS[name] & CLOSES_P:
            self.close_p()
        if TRAITS[name] & TRAITS[self.current()] & HEADING:
            self.pop()
        return 0

    cdef int close_item(self, Name name, Name other_name) except -1:
        cdef int depth
        cdef Name found
        for depth in range(self.top, 0, -1):
            found = self.stack[depth].name
            if found == name or found == other_name:
                return self.close(depth)
            if TRAITS[found] & SPECIAL and found != ADDRESS and found != DIV and found != P:
                break
        return 0

    cdef int make_room_in_table(self, Name name) except -1:
        """Close elements until one can hold this part of a table, and open those whose start tags are missing."""
        cdef bint is_cell = name == TD or name == TH
        cdef bint is_in_section = is_cell or name == TR
        cdef int depth = self.top
        cdef Name parent = self.current()
        cdef Span unspelled = Span(NULL, NULL)
        if not self.counts[TABLE]:
            raise NeedsTreeError("a part of a table outside one")
        while not (
            parent == TABLE
            or (parent == TR and is_cell)
            or (TRAITS[parent] & SECTION and is_in_section)
            or (parent == COLGROUP and name == COL)
        ):
            depth -= 1
            parent = self.stack[depth].name
        self.close_above(depth, True)
        if parent == TABLE and is_in_section:
            self.push(TBODY, unspelled)
        if parent != TR and is_cell:
            self.push(TR, unspelled)
        return 0

    cdef inline int end(self, Tag* tag) except -1:
        if self.top and self.is_named(self.top, tag):
            self.pop()
        elif self.foreign_from:
            self.end_foreign(tag)
        elif self.phase != IN_BODY:
            self.end_in_head(tag.name)
        else:
            self.end_out_of_turn(tag)
        if self.top < self.foreign_from:
            self.foreign_from = 0
        return 0

    cdef void end_in_head(self, Name name) noexcept:
        if name == BR:
            self.phase = IN_BODY
        elif self.phase == IN_HEAD_NOSCRIPT:
            self.phase = IN_HEAD if name == NOSCRIPT else IN_HEAD_NOSCRIPT
        elif name == BODY or name == HTML:
            self.phase = IN_BODY
        else:
            self.phase = AFTER_HEAD if name == HEAD else max(self.phase, BEFORE_HTML)

    cdef int end_foreign(self, Tag* tag) except -1:
        while not self.is_named(self.top, tag):
            if self.top == self.foreign_from:
                raise NeedsTreeError("HTML in SVG or MathML")
            self.pop()
        self.pop()
        return 0

    cdef int end_out_of_turn(self, Tag* tag) except -1:
        """For an end tag that is not the current element's. It closes several elements, or none."""
        cdef Name name = tag.name
        cdef unsigned int traits = TRAITS[name]
        cdef int depth = self.top
        if self.counts[SELECT] and name != SELECT and name != OPTGROUP:
            raise NeedsTreeError("markup in a <select>")
        if traits & HEADING:
            while depth and not TRAITS[self.stack[depth].name] & (HEADING | SCOPE):
                depth -= 1
            return self.close(depth if TRAITS[self.stack[depth].name] & HEADING else NOT_OPEN)
        if not self.counts[name]:
            return 0
        if traits & FORMATTING or name == FORM:
            raise NeedsTreeError("a misnested link, form or formatting element")
        if traits & TABLE_PART or name == TABLE:
            while self.stack[depth].name != name and self.stack[depth].name != TABLE:
                depth -= 1
            if self.stack[depth].name == name:
                self.close_above(depth, True)
                self.pop()
            return 0
        if name == P:
            return self.close_p()
        if name == LI:
            return self.close(self.in_scope(LI, OL, UL))
        if traits & BLOCK:
            return self.close(self.in_scope(name, name, name))
        while depth and not self.is_named(depth, tag):
            if TRAITS[self.stack[depth].name] & SPECIAL:
                return 0
            depth -= 1
        return self.close(depth or NOT_OPEN)
