# The HTML tokenizer, as functions that each read one token and return where it ends.
#
# The input ends in a NUL, as every `bytes` does, and holds no other. So a loop that stops at NUL stays within it.

cdef struct Span:
    Cursor start
    Cursor end

cdef struct Tag:
    Name name
    Span spelling  # of the name
    bint closes_itself
    unsigned int present  # a bit for each of `values` that is set
    Span values[ATTRIBUTES]

cdef struct Attribute:
    Name name
    Span spelling
    Span value

cdef enum:  # classes of bytes
    SPACE = 1
    ENDS_TAG_NAME = 2
    ENDS_ATTRIBUTE_NAME = 4
    ENDS_VALUE = 8
    IN_PATH = 16  # of a URL that needs no parser
    BEGINS_SEGMENT = 32

cdef unsigned char CLASSES[256]


cdef classify(int bit, bytes members):
    cdef unsigned char member
    for member in members:
        CLASSES[member] |= bit


classify(SPACE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE, b" \t\n\f\r")
classify(ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE, b">\0")
classify(ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME, b"/")
classify(ENDS_ATTRIBUTE_NAME, b"=")
classify(IN_PATH | BEGINS_SEGMENT, b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
classify(IN_PATH, b"./")


cdef inline bint is_letter(unsigned char byte) noexcept:
    return 1 <= LETTERS[byte] <= 26


cdef inline bint has(Tag* tag, int attribute) noexcept:
    return tag.present & (1 << attribute) != 0


cdef inline bint has_known_attributes(Tag* tag) noexcept:
    return tag.present > 1  # bit 0 stands for all others


cdef inline bint has_value(Tag* tag, int attribute) noexcept:
    return has(tag, attribute) and tag.values[attribute].end > tag.values[attribute].start


cdef inline bint holds(Span span, unsigned char byte) noexcept:
    return memchr(span.start, byte, span.end - span.start) != NULL


cdef inline bytes bytes_of(Span span):
    return span.start[:span.end - span.start]


cdef inline Cursor skip_space(Cursor at) noexcept:
    while CLASSES[at[0]] & SPACE:
        at += 1
    return at


cdef inline unsigned char lower(unsigned char byte) noexcept:
    return byte | 0x20 if is_letter(byte) else byte


cdef bint begins_with(Cursor at, Cursor prefix, Py_ssize_t length) noexcept:
    """In either case."""
    cdef Py_ssize_t index
    for index in range(length):
        if lower(at[index]) != lower(prefix[index]):
            return False
    return True


cdef inline Cursor read_name(Cursor at, int enders, Name* name) noexcept:
    """The first byte is part of the name, whatever it is."""
    cdef Name node = TRIE[ROOT][LETTERS[at[0]]]
    at += 1
    while not CLASSES[at[0]] & enders:
        node = TRIE[node][LETTERS[at[0]]]
        at += 1
    name[0] = node
    return at


cdef inline Cursor read_attribute(Cursor at, Cursor end, Attribute* attribute) noexcept:
    cdef Cursor start = at
    at = read_name(at, ENDS_ATTRIBUTE_NAME, &attribute.name)
    attribute.spelling = Span(start, at)
    at = skip_space(at)
    if at[0] != b"=":
        attribute.value = Span(at, at)
        return at
    at = start = skip_space(at + 1)
    if at[0] == b'"' or at[0] == b"'":
        at = find(start + 1, end, at[0])
        attribute.value = Span(start + 1, at)
        return at + (at < end)
    while not CLASSES[at[0]] & ENDS_VALUE:
        at += 1
    attribute.value = Span(start, at)
    return at


cdef inline Cursor read_tag(Cursor at, Cursor end, Tag* tag) noexcept:
    """From the first letter of its name. NULL if the input ends first, in which case there is no tag."""
    cdef Attribute attribute
    cdef int index
    tag.spelling.start = at
    at = tag.spelling.end = read_name(at, ENDS_TAG_NAME, &tag.name)
    tag.present = 0
    tag.closes_itself = False
    while at[0] != b">":
        if at == end:
            return NULL
        if CLASSES[at[0]] & ENDS_TAG_NAME:
            tag.closes_itself = at[0] == b"/"
            at += 1
            continue
        tag.closes_itself = False
        at = read_attribute(at, end, &attribute)
        index = ATTRIBUTE_OF[attribute.name]
        if not has(tag, index):  # of two with one name, the first counts
            tag.present |= 1 << index
            tag.values[index] = attribute.value
    return at + 1


cdef Cursor skip_comment(Cursor start, Cursor end) noexcept:
    """From just after `<!--`."""
    cdef Cursor at = find(start, end, b">")
    if at < end and (at == start or (at == start + 1 and start[0] == b"-")):
        return at + 1
    while at < end:
        if (at - start >= 2 and begins_with(at - 2, b"--", 2)) or (at - start >= 3 and begins_with(at - 3, b"--!", 3)):
            return at + 1
        at = find(at + 1, end, b">")
    return end


cdef Cursor find_end_of_raw_text(Cursor at, Cursor end, Tag* tag) noexcept:
    """Where the end tag of a `<script>`, `<style>` or the like begins."""
    cdef Py_ssize_t length = tag.spelling.end - tag.spelling.start
    cdef Cursor comment_end = at, inner_end = at  # In a script's comment, a `<script>` takes the next end tag.
    cdef Cursor name
    while True:
        at = find(at, end, b"<")
        if at == end:
            return end
        name = at + 1 + (at[1] == b"/")
        if begins_with(name, tag.spelling.start, length) and name[length] and CLASSES[name[length]] & ENDS_TAG_NAME:
            if at[1] == b"/" and at >= inner_end:
                return at
            inner_end = at if at[1] == b"/" else comment_end
        elif tag.name == SCRIPT and at >= comment_end and begins_with(at, b"<!--", 4):
            comment_end = find(at, end, b">")
            while comment_end < end and not begins_with(comment_end - 2, b"--", 2):
                comment_end = find(comment_end + 1, end, b">")
        at += 1


cdef Cursor skip_template(Cursor at, Cursor end) except NULL:
    """From just after `<template>` to just after its end tag. Its content is inert."""
    cdef int depth = 1
    cdef bint is_end, may_be_foreign = False
    cdef Tag tag
    while depth:
        at = find(at, end, b"<")
        if at == end:
            break
        if is_letter(at[1]) or (at[1] == b"/" and is_letter(at[2])):
            is_end = at[1] == b"/"
            at = read_tag(at + 1 + is_end, end, &tag)
            if not at:
                return end
            if is_end:
                depth -= tag.name == TEMPLATE
                continue
            # These may be read by other rules than here, or leave a trace outside the template.
            if TRAITS[tag.name] & (TABLE_PART | CELL | UNSUPPORTED) or tag.name == META or (
                may_be_foreign and (TRAITS[tag.name] & (RAW_TEXT | HOLDS_HTML) or tag.name == TEMPLATE)
            ):
                raise NeedsTreeError("unusual markup in a <template>")
            may_be_foreign |= tag.name == SVG or tag.name == MATH or tag.name == SELECT
            depth += tag.name == TEMPLATE
            if TRAITS[tag.name] & RAW_TEXT:
                at = find_end_of_raw_text(at, end, &tag)
        elif begins_with(at, b"<!--", 4):
            at = skip_comment(at + 4, end)
        elif at[1] == b"!" or at[1] == b"?" or at[1] == b"/":
            raise NeedsTreeError("unusual markup in a <template>")
        else:
            at += 1
    return at


def read_start_tag(bytes source):
    """The name and the attributes of a start tag that `scan` reported."""
    cdef Cursor start = source
    cdef Cursor end = start + len(source)
    cdef Attribute attribute
    cdef Buffer scratch = Buffer()
    cdef Cursor at = read_name(start + 1, ENDS_TAG_NAME, &attribute.name)
    name, attributes = bytes_of(Span(start + 1, at)).lower().decode(), {}
    while at < end:
        if CLASSES[at[0]] & ENDS_TAG_NAME:
            at += 1
        else:
            at = read_attribute(at, end, &attribute)
            key = bytes_of(attribute.spelling).lower().decode()
            attributes.setdefault(key, scratch.decode(attribute.value, IN_ATTRIBUTE))
    return name, attributes
