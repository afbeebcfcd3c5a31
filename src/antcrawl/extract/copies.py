"""Sites publish Markdown copies of their pages, for language models to read."""

import os


def is_page_copy(path: str) -> bool:
    """Whether a source file has its page beside it: `a.md` or `a.html.md`, and `a.html` or `a/index.html`."""
    stem = os.path.splitext(path)[0].removesuffix(".html")
    return os.path.isfile(stem + ".html") or os.path.isfile(os.path.join(stem, "index.html"))
