# The HTML tokenizer, as functions that each read one token and return where it ends.
#
# The input ends in a NUL, as every `bytes` does, and holds no other. So a loop that stops at NUL stays within it.

ctypedef const unsigned char* Cursor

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


cdef inline Cursor find(Cursor at, Cursor end, unsigned char byte) noexcept:
    """`end` if it is not there."""
    cdef Cursor found = <Cursor>memchr(at, byte, end - at)
    return found if found else end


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


cdef Cursor find_end_of_raw_text(Cursor at, Cursor end, Tag* tag) except NULL:
    """Where the end tag of a `<script>`, `<style>` or the like begins."""
    cdef Py_ssize_t length = tag.spelling.end - tag.spelling.start
    cdef bint after_comment = False
    while True:
        at = find(at, end, b"<")
        if at == end:
            return end
        if at[1] == b"/" and begins_with(at + 2, tag.spelling.start, length):
            if at[2 + length] and CLASSES[at[2 + length]] & ENDS_TAG_NAME:
                return at
        elif tag.name == SCRIPT:
            after_comment |= begins_with(at, b"<!--", 4)
            if after_comment and begins_with(at, b"<script", 7):
                raise NeedsTreeError("a script that writes a script")
        at += 1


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
