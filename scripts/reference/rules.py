"""Renders the page of rules from the rules' own summaries, docstrings and examples."""

import textwrap
from collections.abc import Iterator, Mapping

from antcrawl.ruleset.registry import all_rules, describe_all
from antcrawl.ruleset.rule import Answer

_INTRODUCTION = """\
# Rules

Every finding comes from a rule, whose code is a link's `fault` or `reason`, a warning's `code` or a finding's `rule`.
`antcrawl rules` lists them, and `antcrawl rules CODE` explains one.

An `error` fails the run, and makes a link [broken](verdicts.md). `unverified` fails it only with `--strict`, and a
`warning` only with `--fail-on-warnings`. `--warn CODE` turns a warning on, and `--ignore-warning CODE` turns it off.
`--audit` turns on all those that are marked `audit`; see [Audit a site](../guides/audit.md).

| rule | about | severity | default | finds |
|---|---|---|---|---|"""


def _site(site: Mapping[str, Answer]) -> str:
    texts = {name: f"{one[0]} to {one[1]}" if isinstance(one, tuple) else str(one) for name, one in site.items()}
    return "\n".join(f"  {name}\n{textwrap.indent(text or '(empty)', '      ')}" for name, text in texts.items())


def lines() -> Iterator[str]:
    yield _INTRODUCTION
    for rule in (rules := describe_all()):
        state = "on" if rule.default else "audit" if rule.audit else "off"
        yield f"| [`{rule.code}`](#{rule.code}) | {rule.subject} | {rule.severity} | {state} | {rule.summary} |"
    for rule in rules:
        yield f"\n## {rule.code}\n\n{rule.summary}. {rule.explanation}"
        for example in all_rules()[rule.code].examples[:1]:
            old = f"Old site:\n{_site(example.old)}\n" if example.old else ""
            yield f"\n```text\n{old}Example:\n{_site(example.faulty)}\nMended:\n{_site(example.mended)}\n```"


def render() -> str:
    return "\n".join(lines()) + "\n"
