# Text as the tree would hold it, and lines and columns as it would count them.

cdef enum Context:
    IN_RAW_TEXT, IN_TEXT, IN_ATTRIBUTE


@cython.final
cdef class Buffer:
    """UTF-8 that grows at its end."""

    cdef unsigned char* data
    cdef Py_ssize_t size, capacity

    def __cinit__(self):
        self.grow(256)

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef int grow(self, Py_ssize_t capacity) except -1:
        cdef void* data = PyMem_Realloc(self.data, capacity)
        if not data:
            raise MemoryError
        self.data, self.capacity = <unsigned char*>data, capacity
        return 0

    cdef inline int add(self, const void* start, Py_ssize_t length) except -1:
        if self.size + length > self.capacity:
            self.grow(4 * (self.size + length))
        memcpy(self.data + self.size, start, length)
        self.size += length
        return 0

    cdef inline int add_byte(self, unsigned char byte) except -1:
        return self.add(&byte, 1)

    cdef inline int add_bytes(self, bytes data) except -1:
        return self.add(<Cursor>data, len(data))

    cdef inline int add_number(self, unsigned int number) except -1:
        """Four bytes, the lowest first."""
        cdef unsigned char[4] digits = [number & 255, number >> 8 & 255, number >> 16 & 255, number >> 24]
        return self.add(digits, 4)

    cdef inline unsigned int number_at(self, Py_ssize_t index) noexcept:
        cdef Cursor digits = self.data + 4 * index
        return digits[0] | digits[1] << 8 | digits[2] << 16 | <unsigned int>digits[3] << 24

    cdef int add_decoded(self, Span span, Context context) except -1:
        """With each line break as LF, and with character references replaced."""
        cdef Cursor at = span.start, plain = span.start
        if not holds(span, b"&") and not holds(span, b"\r"):
            return self.add(at, span.end - at)
        while at < span.end:
            if at[0] == b"\r":
                self.add(plain, at - plain)
                self.add_byte(b"\n")
                plain = at = at + (2 if at[1] == b"\n" else 1)
            elif at[0] == b"&" and context != IN_RAW_TEXT:
                self.add(plain, at - plain)
                plain = at = self.add_reference(at + 1, span.end, context)
            else:
                at += 1
        return self.add(plain, span.end - plain)

    cdef Cursor add_reference(self, Cursor start, Cursor end, Context context) except NULL:
        """From just after the `&`. Return where the text goes on."""
        cdef Cursor at = start + (start < end and start[0] == b"#")
        cdef Py_ssize_t length
        if end - start >= 3 and start[1] == b"t" and start[2] == b";" and (start[0] == b"l" or start[0] == b"g"):
            self.add_byte(b"<" if start[0] == b"l" else b">")  # These and the next are most of a manual's.
            return start + 3
        if end - start >= 5 and not memcmp(start, b"nbsp;", 5):
            self.add(b"\xc2\xa0", 2)
            return start + 5
        while at < end and (is_letter(at[0]) or b"0" <= at[0] <= b"9"):
            at += 1
        at += at < end and (at[0] == b";" or at[0] == b"=")
        replacement, length = read_reference(bytes_of(Span(start, at)), context == IN_ATTRIBUTE)
        self.add_bytes(replacement)
        return start + length

    cdef inline str text(self, Py_ssize_t start, Py_ssize_t end):
        return PyUnicode_DecodeUTF8(<char*>self.data + start, end - start, NULL)

    cdef str decode(self, Span span, Context context):
        """Uses the buffer as scratch space."""
        self.size = 0
        self.add_decoded(span, context)
        return self.text(0, self.size)

    cdef int trim_from(self, Py_ssize_t start, Py_ssize_t limit) except -1:
        """Do `.strip()[:limit]` to the text that begins at `start`."""
        cdef Py_ssize_t first = start
        while self.size > start and is_blank(self.data[self.size - 1]):
            self.size -= 1
        while first < self.size and is_blank(self.data[first]):
            first += 1
        if first < self.size and (self.size - first > limit or (self.data[first] | self.data[self.size - 1]) > 127):
            trimmed = self.text(first, self.size).strip()[:limit].encode()
            self.size = start
            self.add_bytes(trimmed)
        elif first > start:
            memmove(self.data + start, self.data + first, self.size - first)
            self.size -= first - start
        return 0


cdef inline bint is_blank(unsigned char byte) noexcept:
    """The ASCII that `str.strip` removes."""
    return 9 <= byte <= 13 or 28 <= byte <= 32


@cython.final
cdef class LineCounter:
    """Lines count from 1, and columns from 0, in characters. It only moves forward."""

    cdef Cursor at
    cdef unsigned int line, column
    cdef bint is_ascii, has_returns

    cdef inline void advance(self, Cursor end) noexcept:
        cdef Cursor at = self.at
        cdef unsigned int lines, column = self.column
        if self.has_returns:
            while at < end:
                if at[0] == b"\n" or (at[0] == b"\r" and at[1] != b"\n"):
                    self.line, self.at, column = self.line + 1, at + 1, 0
                at += 1
        else:
            lines = count_lines(at, end, &self.at)
            self.line, column = self.line + lines, 0 if lines else column
        if self.is_ascii:
            column += end - self.at
        else:
            at = self.at
            while at < end:
                column += at[0] & 0xC0 != 0x80  # all but the continuation bytes
                at += 1
        self.at, self.column = end, column

    cdef tuple position(self, Cursor at):
        self.advance(at)
        return self.line, self.column


def is_valid_utf8(bytes data not None):
    """Tell whether `data.decode()` would succeed, without making the text. The NUL after the data ends any sequence."""
    cdef Cursor at = data
    cdef Cursor end = at + len(data)
    cdef unsigned char first, lowest, highest
    cdef int length, index
    while at < end:
        first = at[0]
        if first < 0x80:
            at = skip_ascii(at, end)
            continue
        lowest = 0xA0 if first == 0xE0 else 0x90 if first == 0xF0 else 0x80  # Less would have a shorter form.
        highest = 0x9F if first == 0xED else 0x8F if first == 0xF4 else 0xBF  # More is a surrogate, or too large.
        if not (0xC2 <= first <= 0xF4 and lowest <= at[1] <= highest):
            return False
        length = 2 + (first >= 0xE0) + (first >= 0xF0)
        for index in range(2, length):
            if at[index] & 0xC0 != 0x80:
                return False
        at += length
    return True
