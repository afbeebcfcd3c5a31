# A page's plain `<a href>` links, built straight into the columns that a store keeps: see `model.links.LinkColumns`.

cdef Py_ssize_t TEXT_LIMIT = MAX_LINK_TEXT, RAW_LIMIT = MAX_RAW_LENGTH
cdef unsigned long long HASH_FACTOR = 0x9E3779B97F4A7C15ULL

cdef enum:
    RECENT_REFERENCES = 256

cdef struct Reference:  # An `href` without its fragment, and the index of its target.
    Cursor start
    unsigned int length, index


@cython.final
cdef class Columns:
    cdef Buffer raws  # each ends in a space, so a space within one is kept as NUL
    cdef Buffer positions
    cdef Buffer texts  # each ends in NUL
    cdef bint is_irregular  # the packed form cannot hold one of the links

    def __cinit__(self):
        self.raws, self.positions, self.texts = Buffer(), Buffer(), Buffer()
        self.raws.add_byte(b" ")

    cdef inline int add_link(self, Span href, unsigned int line, unsigned int column) except -1:
        """Its text is already at the end of `texts`."""
        cdef Py_ssize_t index, start = self.raws.size
        self.raws.add_decoded(href, IN_ATTRIBUTE)
        if self.raws.size - start > RAW_LIMIT or memchr(self.raws.data + start, b" ", self.raws.size - start):
            self.is_irregular = True
            for index in range(start, self.raws.size):
                if self.raws.data[index] == b" ":
                    self.raws.data[index] = 0
        self.raws.add_byte(b" ")
        self.texts.add_byte(0)
        self.positions.add_number(line)
        self.positions.add_number(column)
        return 0

    def add_to(self, collector, resolver, int kind):
        """Does what `LinkCollector.add_columns` does, and leaves the rare cases to it. Call it once."""
        cdef Buffer targets = None if self.is_irregular else self.find_targets(collector.indexes, resolver)
        positions = self.positions.data[:self.positions.size]
        texts = self.texts.text(0, max(self.texts.size - 1, 0))
        if targets is None:
            raws = [raw.replace("\0", " ") for raw in self.raws.text(1, self.raws.size - 1).split(" ")]
            collector.add_columns(resolver, raws, list(POSITION.iter_unpack(positions)), texts.split("\0"), kind)
            return
        self.record_uses(collector, targets, kind)
        collector.columns = LinkColumns(targets.data[:targets.size], self.raws.text(0, self.raws.size), positions, texts)

    cdef Buffer find_targets(self, dict indexes, resolver):
        """Enter each link's URL in `indexes`, and return its index. If one is invalid, enter none and return None."""
        cdef Buffer targets = Buffer(), scratch = Buffer()
        cdef tuple folders = resolver.plain_folders()
        cdef Cursor at = self.raws.data + 1, end = self.raws.data + self.raws.size, raw_end, mark
        cdef Py_ssize_t entered_before = len(indexes)
        cdef Reference recent[RECENT_REFERENCES]  # Most links repeat one of these, and then need no string.
        cdef Reference* slot
        memset(recent, 0, sizeof(recent))
        while at < end:
            raw_end = find(at, end, b" ")
            mark = find(at, raw_end, b"#")
            slot = &recent[hash_of(at, mark) % RECENT_REFERENCES]
            if not slot.start or slot.length != mark - at or memcmp(at, slot.start, slot.length):
                url = join_plain_path(folders, Span(at, mark), scratch)
                url = url or resolver.target(PyUnicode_DecodeUTF8(<char*>at, mark - at, NULL))
                if not url:
                    while len(indexes) > entered_before:
                        indexes.popitem()
                    return None
                slot[0] = Reference(at, mark - at, indexes.setdefault(url, len(indexes)))
            targets.add_number(slot.index)
            at = raw_end + 1
        return targets

    cdef int record_uses(self, collector, Buffer targets, int kind) except -1:
        """Give each target its kind and its distinct fragments."""
        cdef bytearray target_kinds = collector.kinds
        cdef dict known_fragments = collector.fragments, named = {}, fragments = None
        cdef Cursor at = self.raws.data + 1, end = self.raws.data + self.raws.size, raw_end, mark
        cdef Py_ssize_t number, index, named_last = -1
        cdef int fragment_kind = FRAGMENT
        target_kinds.extend(bytes(len(collector.indexes) - len(target_kinds)))
        cdef unsigned char* kinds = target_kinds
        for number in range(targets.size // 4):
            raw_end = find(at, end, b" ")
            mark = find(at, raw_end, b"#")
            index = targets.number_at(number)
            kinds[index] |= kind
            if raw_end - mark > 1:
                if index != named_last:
                    named_last, fragments = index, named.get(index)
                if fragments is None:
                    fragments = named[index] = {}
                    kinds[index] |= fragment_kind
                fragments[PyUnicode_DecodeUTF8(<char*>mark + 1, raw_end - mark - 1, NULL)] = None
            at = raw_end + 1
        for key, fragments in named.items():
            known_fragments[key] = [*known_fragments[key], *fragments] if key in known_fragments else list(fragments)
        return 0


cdef inline unsigned int hash_of(Cursor start, Cursor end) noexcept:
    """Hash a reference by its length and its last 16 bytes. A collision only costs a look-up."""
    cdef unsigned long long last[2]
    last[0] = last[1] = 0
    if end - start >= 16:
        memcpy(last, end - 16, 16)
    else:
        memcpy(last, start, end - start)
    return ((last[0] + (end - start)) * HASH_FACTOR ^ last[1]) * HASH_FACTOR >> 48


cdef str join_plain_path(tuple folders, Span reference, Buffer scratch):
    """The URL of a reference that `resolver._PLAIN_PATH` matches; None for any other. A space or a `#` follows it."""
    cdef Cursor folder, at, path = reference.start
    cdef Py_ssize_t length, steps = 0
    while path[0] == b"." and path[1] == b"." and path[2] == b"/":
        path, steps = path + 3, steps + 1
    if steps >= len(folders) or not CLASSES[path[0]] & BEGINS_SEGMENT:
        return None
    at = path + 1
    while CLASSES[at[0]] & (BEGINS_SEGMENT if (at - 1)[0] == b"/" else IN_PATH):
        at += 1
    if at != reference.end:
        return None
    folder = <Cursor>PyUnicode_AsUTF8AndSize(folders[steps], &length)
    scratch.size = 0
    scratch.add(folder, length)
    scratch.add(path, reference.end - path)
    return scratch.text(0, scratch.size)
