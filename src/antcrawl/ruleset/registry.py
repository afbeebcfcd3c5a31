"""Finds the rules in this package's folders, and chooses those that a report uses."""

import inspect
import os
import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from antcrawl.config.options import OptionError, nearest_hint
from antcrawl.config.settings import Settings
from antcrawl.model.finding import Severity, Subject
from antcrawl.ruleset.rule import Rule
from antcrawl.support.errors import UsageError

_ON_DEMAND = ("audit", "migration")  # A plain check imports neither.


@dataclass(frozen=True, slots=True)
class RuleInfo:
    """A rule as users see it."""

    code: str
    subject: Subject
    severity: Severity
    default: bool  # It is on without --warn.
    audit: bool  # It is on with --audit.
    summary: str
    explanation: str


@cache
def all_rules() -> dict[str, type[Rule]]:
    """Every rule by its code, in the order of their modules' names, with those of `_ON_DEMAND` last."""
    rules = _loaded_rules()
    for folder in _ON_DEMAND:
        rules |= _rules_in(folder)
    return rules


@cache
def _loaded_rules() -> dict[str, type[Rule]]:
    """All the rules that a check may have on by default. `all_rules` adds the others."""
    folders = [one.name for one in pkgutil.iter_modules([os.path.dirname(__file__)]) if one.ispkg]
    return {code: rule for folder in folders if folder not in _ON_DEMAND for code, rule in _rules_in(folder).items()}


def _rules_in(folder: str) -> dict[str, type[Rule]]:
    package = import_module(f"{__package__}.{folder}")
    modules = [import_module(one.name) for one in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    return {
        one.code: one
        for module in modules
        for one in vars(module).values()
        if isinstance(one, type) and issubclass(one, Rule) and one.__module__ == module.__name__ and "code" in vars(one)
    }


def warning_codes() -> list[str]:
    """The codes that --warn and --ignore-warning take."""
    return sorted(code for code, rule in all_rules().items() if rule.severity is Severity.WARNING)


def chosen_rules(*layers: Settings, compares: bool = False) -> list[type[Rule]]:
    """The rules that are on. A later layer beats an earlier one, and within a layer --ignore-warning beats the rest."""
    rules = all_rules() if compares or any(settings.audit or settings.warn for settings in layers) else _loaded_rules()
    chosen = {code for code, rule in rules.items() if rule.default}
    for settings in layers:
        for name in ("warn", "ignore_warning"):
            for code in getattr(settings, name):
                if code not in (known := warning_codes()):
                    hint = nearest_hint(code, known) or "; antcrawl rules lists them"
                    raise OptionError(name, f"{code!r} is not the code of a warning{hint}")
        chosen.update(code for code, rule in rules.items() if settings.audit and rule.in_audit)
        chosen = chosen.union(settings.warn).difference(settings.ignore_warning)
    return [rule for code, rule in rules.items() if code in chosen and rule.compares == compares]


def describe(code: str) -> RuleInfo:
    rule = all_rules().get(code)
    if rule is None:
        hint = nearest_hint(code, list(all_rules())) or "; antcrawl rules lists them"
        raise UsageError(f"there is no rule {code!r}{hint}")
    paragraphs = inspect.cleandoc(rule.__doc__ or "").split("\n\n")
    explanation = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    return RuleInfo(code, rule.subject, rule.severity, rule.default, rule.in_audit, rule.summary, explanation)


def describe_all() -> list[RuleInfo]:
    """Describe every rule, sorted by subject, then from the gravest, then by code."""
    subjects, severities = list(Subject), list(Severity)
    described = map(describe, all_rules())
    return sorted(described, key=lambda one: (subjects.index(one.subject), severities.index(one.severity), one.code))
