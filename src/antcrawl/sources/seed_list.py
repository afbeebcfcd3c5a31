"""Lists of start URLs: one a line, or a column of a table."""

import re
from collections.abc import Sequence

from antcrawl.model.urls import typed_url
from antcrawl.sources.url_table import named_columns, only_column, read_tables
from antcrawl.support.errors import UsageError

_URL = re.compile(
    r"https?://[^\s/]|(//)?(localhost|\[[\da-f:.]+\]|\d+(\.\d+){3}|[^\W\d][\w-]*(?=:\d)|([\w-]+\.)+"
    r"(?!(x?html?|php|aspx?|txt|csv|xml|pdf|png|jpe?g|url|uri|href|path)\b)[^\W\d_][\w-]+\.?)(:\d+)?([/?#]|$)",
    re.IGNORECASE,
)
_PATH = re.compile(r"/(?!/)")


def parse_seed_list(data: bytes, name: str, column_names: Sequence[str] = (), origin: str = "") -> list[str]:
    """Give the URLs of the file called `name`, or raise a `UsageError` that names the first bad line.

    With an `origin`, a file that has no URLs may have that site's paths.
    """
    if re.match(rb"[^\w<]*<(\?xml|urlset|sitemapindex)", data):
        raise UsageError(f"{name} is XML, not a list of URLs; for a sitemap, use --sitemap")
    if re.match(rb"""\s*(\{|\[ *["'{])""", data):
        raise UsageError(f"{name} is JSON, not a list of URLs; give one a line")
    tables = read_tables(data, name, _URL.match)
    if origin and not any(table.lists_urls() for table in tables):
        tables = read_tables(data, name, lambda cell: _PATH.match(cell) or _URL.match(cell))
    columns = named_columns(tables, column_names)
    if not columns and (candidates := [column for table in tables for column in table.url_columns()]):
        columns = [only_column(candidates, "URLs")]
    urls = []
    for column in columns:
        for row, cell in column.urls():
            try:
                urls.append(typed_url(origin + cell if _PATH.match(cell) else cell))
            except UsageError as error:
                raise UsageError(f"{column.table.place(row)}: {error}") from None
    if not urls:
        raise UsageError(f"{name} holds no URL")
    return urls
