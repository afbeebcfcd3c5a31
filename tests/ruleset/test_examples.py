"""Every rule is described, and its examples show what it says."""

import json
from pathlib import Path

import pytest

import antcrawl
from antcrawl.model.faults import LinkFault
from antcrawl.model.result import SKIP_REASONS
from antcrawl.output.reports.wording import codes_of
from antcrawl.ruleset.registry import all_rules, warning_codes
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import moved, status
from tests.support.repositories import commit_files, git

EXAMPLES = [pytest.param(code, example, id=code) for code, rule in all_rules().items() for example in rule.examples]


def publish(answers, site):
    for name, answer in answers.items():
        is_redirect, is_status = isinstance(answer, tuple), isinstance(answer, int)
        site[name] = moved(*reversed(answer)) if is_redirect else status(answer) if is_status else answer
    return site.url


def codes_found(answers, site, options, is_checkout):
    if all(name.startswith("/") for name in answers):
        target = publish(answers, site)
    else:
        target = write_files(Path(), answers)
        if is_checkout or ".gitignore" in answers:
            git("init")
    report = antcrawl.check(target, no_external=True, processes=1, **options)
    return {code for entry in report.entries for code in codes_of(entry)}


@pytest.mark.parametrize(("code", "example"), [one for one in EXAMPLES if one.values[1].old])
def test_example_of_a_comparison_has_the_fault_until_it_is_mended(code, example, site, outside):
    for answers, codes in ((example.faulty, [code]), ({**example.faulty, **example.mended}, [])):
        comparison = antcrawl.diff(publish(example.old, outside), publish(answers, site), processes=1)
        assert [finding.rule for finding in comparison.findings] == codes


@pytest.mark.parametrize(("code", "example"), [one for one in EXAMPLES if not one.values[1].old])
def test_example_has_the_fault_until_it_is_mended(code, example, site):
    options = {**example.options, "warn": [code] if code in warning_codes() else []}
    if example.committed:
        commit_files(example.committed)
    assert code in codes_found(example.faulty, site, options, example.is_checkout)
    assert codes_found({**example.faulty, **example.mended}, site, options, example.is_checkout) == set()


@pytest.mark.parametrize("rule", antcrawl.rules(), ids=lambda rule: rule.code)
def test_rule_explains_itself(rule):
    assert rule.summary and not rule.summary.endswith(".")
    assert vars(all_rules()[rule.code])["__doc__"] and rule.explanation.endswith(".")
    assert rule.subject == "link" or all_rules()[rule.code].examples


def test_every_reason_for_a_failure_is_a_rule():
    failures = {rule.code for rule in antcrawl.rules() if rule.subject == "link" and rule.severity != "warning"}
    warnings = {LinkFault.EMPTY_TARGET, LinkFault.UNDEFINED_REFERENCE}
    assert failures == {*antcrawl.Reason, *LinkFault} - SKIP_REASONS - warnings
    assert warnings < set(warning_codes())


def test_command_lists_and_explains_the_rules():
    listed = {rule["code"]: rule for rule in json.loads(run_cli("rules", "-f", "json").out)["rules"]}
    assert listed.keys() == all_rules().keys()
    assert listed["missing-title"].items() >= {"subject": "page", "severity": "warning", "default": False}.items()
    assert listed["http-status"].items() >= {"subject": "link", "severity": "error", "default": True}.items()
    assert all(code in run_cli("rules").out for code in ("dns", "soft-404"))
    assert "301 to /new" in run_cli("rules", "permanent-redirect").out
    run_cli("rules", "soft404").assert_refused("no rule 'soft404'", "did you mean soft-404")


@pytest.mark.parametrize("option", ["warn", "ignore_warning"])
@pytest.mark.parametrize("code", ["orphans", "http-status"])
def test_code_that_is_no_warning_is_refused_before_any_request(option, code, site):
    with pytest.raises(antcrawl.UsageError, match=f"'{code}' is not the code of a warning"):
        antcrawl.check(site.url, **{option: code})
    assert site.log == []
