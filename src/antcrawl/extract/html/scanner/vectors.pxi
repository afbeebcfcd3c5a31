# The loops that see every byte of a page. With SSE2 they take 16 at a time, and never read at or beyond `end`.

ctypedef const unsigned char* Cursor

cdef extern from *:
    r"""
    #include <string.h>
    typedef const unsigned char* bytes_at;
    #if defined(__SSE2__) && defined(__GNUC__)
    #include <emmintrin.h>
    #define HAS_VECTORS
    #define LOAD(at) _mm_loadu_si128((const __m128i*)(at))
    #define EQUAL(block, byte) _mm_cmpeq_epi8(block, _mm_set1_epi8((char)(byte)))
    #define BITS(block) ((unsigned)_mm_movemask_epi8(block))
    #endif

    /* Most searches end within a few bytes, where a call of memchr would cost more than the search. */
    static inline bytes_at find(bytes_at at, bytes_at end, unsigned char byte) {
    #ifdef HAS_VECTORS
        if (end - at >= 32) {
            unsigned found = BITS(EQUAL(LOAD(at), byte)) | BITS(EQUAL(LOAD(at + 16), byte)) << 16;
            if (found) return at + __builtin_ctz(found);
            at += 32;
        }
    #endif
        at = (bytes_at)memchr(at, byte, end - at);
        return at ? at : end;
    }

    static inline unsigned count_lines(bytes_at at, bytes_at end, bytes_at* last_line) {
        unsigned count = 0;
    #ifdef HAS_VECTORS
        __m128i zero = _mm_setzero_si128(), sums = zero;
        bytes_at last_block = at;
        unsigned last = 0;
        for (; end - at >= 32; at += 32) {
            __m128i one = EQUAL(LOAD(at), '\n'), two = EQUAL(LOAD(at + 16), '\n');
            unsigned found = BITS(one) | BITS(two) << 16;
            sums = _mm_add_epi64(sums, _mm_sad_epu8(_mm_sub_epi8(_mm_sub_epi8(zero, one), two), zero));
            last_block = found ? at : last_block;
            last = found ? found : last;
        }
        if (last) *last_line = last_block + 32 - __builtin_clz(last);
        count = _mm_cvtsi128_si32(sums) + _mm_cvtsi128_si32(_mm_srli_si128(sums, 8));
    #endif
        while ((at = (bytes_at)memchr(at, '\n', end - at))) count++, *last_line = ++at;
        return count;
    }

    static inline bytes_at skip_ascii(bytes_at at, bytes_at end) {
    #ifdef HAS_VECTORS
        for (; end - at >= 32; at += 32) {
            unsigned found = BITS(LOAD(at)) | BITS(LOAD(at + 16)) << 16;
            if (found) return at + __builtin_ctz(found);
        }
    #endif
        while (at < end && *at < 0x80) at++;
        return at;
    }

    static inline size_t count_byte(bytes_at at, bytes_at end, unsigned char byte) {
        size_t count = 0;
        while (at < end) {  /* Compilers make vectors of a sum that fits a byte. */
            bytes_at stop = end - at > 240 ? at + 240 : end;
            unsigned char some = 0;
            while (at < stop) some += *at++ == byte;
            count += some;
        }
        return count;
    }

    static inline int copy_without(unsigned char byte, bytes_at at, size_t length, bytes_at end, unsigned char* to) {
    #ifdef HAS_VECTORS
        if (length < 32 && end - at >= 32) {
            __m128i one = LOAD(at), two = LOAD(at + 16);
            _mm_storeu_si128((__m128i*)to, one);
            _mm_storeu_si128((__m128i*)(to + 16), two);
            return !((BITS(EQUAL(one, byte)) | BITS(EQUAL(two, byte)) << 16) & ((1u << length) - 1));
        }
    #endif
        return !memchr(at, byte, length) && memcpy(to, at, length);
    }

    static inline unsigned char* copy_words(bytes_at at, bytes_at end, unsigned char* to) {
        unsigned was_space = 1;
        while (at < end) {
            unsigned byte, is_space;
    #ifdef HAS_VECTORS
            while (end - at > 16) {  /* This copies as far as a second space in a row, or a 0xC2. */
                __m128i block = LOAD(at), past_tab = _mm_sub_epi8(block, _mm_set1_epi8('\t'));
                __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(past_tab, _mm_set1_epi8(4)), past_tab);
                unsigned spaces = BITS(_mm_or_si128(controls, EQUAL(block, ' '))), after = spaces << 1 | was_space;
                unsigned length = __builtin_ctz((spaces & after) | BITS(EQUAL(block, 0xC2)) | 1 << 16);
                _mm_storeu_si128((__m128i*)to, _mm_max_epu8(block, _mm_and_si128(controls, _mm_set1_epi8(' '))));
                was_space = after >> length & 1;
                to += length;
                at += length + __builtin_ctz(~(spaces >> length));
                if (at >= end || *at == 0xC2) break;
            }
            if (at >= end) break;
    #endif
            byte = *at++;
            if (byte == 0xC2 && at < end && *at == 0xA0) byte = ' ', at++;
            is_space = (byte == ' ') | (byte - '\t' < 5);
            *to = is_space ? ' ' : byte;
            to += 1 - (is_space & was_space);
            was_space = is_space;
        }
        return to;
    }
    """
    # It gives `end` if the byte is not there.
    Cursor find(Cursor at, Cursor end, unsigned char byte) noexcept
    # It counts the line feeds. If there is one, `last_line` is set to what follows the last.
    unsigned int count_lines(Cursor at, Cursor end, Cursor* last_line) noexcept
    Cursor skip_ascii(Cursor at, Cursor end) noexcept
    size_t count_byte(Cursor at, Cursor end, unsigned char byte) noexcept
    # It copies `length` bytes and gives True, unless they hold `byte`. `to` needs room for 32 more.
    bint copy_without(unsigned char byte, Cursor at, size_t length, Cursor end, unsigned char* to) noexcept
    # It makes one space of each run of white or no-break space, drops a first, and gives the end of the copy.
    # `to` needs room for all the bytes.
    unsigned char* copy_words(Cursor at, Cursor end, unsigned char* to) noexcept
