"""What an option can say of itself, as bits. Code asks `options_with` for a trait, and keeps no list of names."""

# What a store does with it. It remembers every option that is not UNSAVED.
UNSAVED = 1 << 0  # It belongs to one machine or one run.
SECRET = 1 << 1  # It is never stored or shown.
HOLDS_URL = 1 << 2  # It is stored without any password in its URL.

# What a change of it means for the rows in a store.
FIXED = 1 << 3  # It decides what a visit keeps, so it cannot change within a store.
CHANGES_SCOPE = 1 << 4  # The rows must be found again from the starts.
CHANGES_READING = 1 << 5  # The stored links of an unchanged page are out of date.
CHANGES_REACH = 1 << 6  # A check may rightly find far fewer pages than the last, as after the two above.

# What it is about.
LOGIN = 1 << 7  # It gives credentials, or says which hosts get them.
ACCESS = 1 << 8  # It decides whether a request gets through, as a login does.
BROWSER_ACTION = 1 << 9  # It tells the browser what to do on a page.
ORDERS = 1 << 10  # It ranks the queue.
WHOLE_RUN = 1 << 11  # It must not apply when a few stored pages are fetched again only to be shown.
NEEDS_CLUSTER = 1 << 12  # It works only with a store that workers can share.
CONNECTS = 1 << 18  # It says how to reach any server, and logs in to none.
RESTRAINS = 1 << 19  # It keeps requests from some URLs, or slows them.

# Who else gets it.
SENT_TO_RAY = 1 << 13  # Ray's workers get it, as they do secrets. They read the rest from the store.
COMPARED = 1 << 14  # --changed checks the earlier files with it too, as with those that change the reading.
IN_FORM = 1 << 15  # The interface offers it. It must never name a file or a program, which a browser may not choose.
CHOOSES_FINDINGS = 1 << 16  # The interface's lists follow it, with no new run.
IN_DIFF = 1 << 17  # `diff` takes it too, for both of its sides.
