"""Template expressions in links, which only a generator or an application can fill in."""

import re

# Jinja, Liquid, Go and Handlebars; JavaScript and shells; ERB and JSP; PHP.
_EXPRESSION = re.compile(r"\{\{|\{%|\$\{|<%|<\?(?:php|=)")


def has_placeholder(link: str) -> bool:
    return bool(_EXPRESSION.search(link))
