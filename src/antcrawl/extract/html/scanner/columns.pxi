# A page's plain `<a href>` links, built straight into the columns that a store keeps: see `model.links.LinkColumns`.

cdef Py_ssize_t TEXT_LIMIT = MAX_LINK_TEXT, RAW_LIMIT = MAX_RAW_LENGTH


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
        by_reference = {} if self.is_irregular else self.fragments_by_reference()
        folders, target = resolver.plain_folders(), resolver.target
        urls = [join_plain_path(folders, reference) or target(reference) for reference in by_reference]
        positions = self.positions.data[:self.positions.size]
        texts = self.texts.text(0, max(self.texts.size - 1, 0))
        if self.is_irregular or not all(urls):
            raws = [raw.replace("\0", " ") for raw in self.raws.text(1, self.raws.size - 1).split(" ")]
            collector.add_columns(resolver, raws, list(POSITION.iter_unpack(positions)), texts.split("\0"), kind)
            return
        references = record_targets(collector, by_reference, urls, kind)
        collector.columns = LinkColumns(references, self.raws.text(0, self.raws.size), positions, texts)

    cdef dict fragments_by_reference(self):
        """Each href without its fragment, with the distinct fragments as the keys of a dict, or with None."""
        cdef dict found = {}, fragments = None
        cdef Cursor at = self.raws.data + 1, end = self.raws.data + self.raws.size, previous = NULL, raw_end, mark
        cdef Py_ssize_t previous_length = -1
        while at < end:
            raw_end = find(at, end, b" ")
            mark = find(at, raw_end, b"#")
            if mark - at != previous_length or memcmp(at, previous, previous_length):  # runs are common
                previous, previous_length = at, mark - at
                reference = PyUnicode_DecodeUTF8(<char*>at, mark - at, NULL)
                fragments = found.setdefault(reference, None)
            if raw_end - mark > 1:
                if fragments is None:
                    fragments = found[reference] = {}
                fragments[PyUnicode_DecodeUTF8(<char*>mark + 1, raw_end - mark - 1, NULL)] = None
            at = raw_end + 1
        return found


cdef dict record_targets(collector, dict by_reference, list urls, int kind):
    """Return the index of each reference's target."""
    cdef dict indexes = collector.indexes, known_fragments = collector.fragments, references = {}
    cdef bytearray target_kinds = collector.kinds
    cdef Py_ssize_t number = 0, index
    cdef int fragment_kind = FRAGMENT
    for reference, fragments in by_reference.items():
        key = references[reference] = indexes.setdefault(urls[number], len(target_kinds))
        index = key
        if index == len(target_kinds):
            target_kinds.append(0)
        target_kinds[index] |= kind if fragments is None else kind | fragment_kind
        if fragments is not None:
            (<list>known_fragments.setdefault(key, [])).extend(fragments)
        number += 1
    return references


cdef str join_plain_path(tuple folders, str reference):
    """The URL of a reference that `resolver._PLAIN_PATH` matches; None for any other."""
    cdef Py_ssize_t length, index, start = 0
    cdef Cursor path = <Cursor>PyUnicode_AsUTF8AndSize(reference, &length)
    while path[start] == b"." and path[start + 1] == b"." and path[start + 2] == b"/":
        start += 3
    if start // 3 >= len(folders) or not CLASSES[path[start]] & BEGINS_SEGMENT:
        return None
    for index in range(start + 1, length):
        if not CLASSES[path[index]] & (BEGINS_SEGMENT if path[index - 1] == b"/" else IN_PATH):
            return None
    return <str>folders[start // 3] + reference[start:]
