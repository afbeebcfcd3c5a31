"""Checks repositories from their top with no options, and gives the share of planted dead links that is called broken.

Run it once on checkouts that antcrawl has never seen, and label what `--list` prints before anything is changed. Each
dead link is an uncommitted edit in a copy of the clone with its history. It stands beside a link of the authors, and
most copy that link's syntax and form.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from antcrawl.sources.file_kinds import kind_of_input
from antcrawl.support.workspace import WorkTree
from benchmarks.planting import MARK, plant
from benchmarks.repositories import copy_checkout, report_of
from benchmarks.tables import markdown_table

_OUTCOMES = ("broken", "unverified", "not documentation", "missed")
_HEADER = ("repository", "broken", "unverified", "safe fixes", "planted", *(f"of them {one}" for one in _OUTCOMES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--plant", type=int, default=100, metavar="N", help="dead links for each repository")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", type=int, default=0, metavar="N", help="print N broken links of each, to be labelled")
    options = parser.parse_args()
    counts = {checkout.resolve().name: _counts(checkout.resolve(), options) for checkout in options.checkouts}
    total = [sum(column) for column in zip(*counts.values(), strict=True)]
    rows = [[name, *(f"{count:,}" for count in row)] for name, row in (*counts.items(), ("all", total))]
    print(markdown_table(_HEADER, rows))
    planted, broken, _, elsewhere, _ = total[3:]
    if planted > elsewhere:
        print(f"\n{broken / (planted - elsewhere):.1%} of the links planted in documentation are broken")


def outcomes_of_planting(checkout: Path, count: int, seed: int) -> dict[str, tuple[str, str]]:
    """For each planted link, give one of `_OUTCOMES` and where the link is. The checkout stays as it is."""
    with tempfile.TemporaryDirectory() as temporary:
        copy = copy_checkout(checkout, Path(temporary))
        outcomes = {name: ("missed", place) for name, place in plant(copy, count, seed, alike=True).items()}
        links = report_of(copy, ".")["links"]
        pages = {source["page"] for link in links for source in link["sources"]}
        inputs = {page for page in pages if kind_of_input(str(copy / page), str(copy), WorkTree())}
    for link in reversed(links):  # The worst verdicts come first, and those count.
        for source in link["sources"] if link["verdict"] in _OUTCOMES else ():
            for name in re.findall(rf"{MARK}-\d+", source["raw"]):
                is_input = source["page"] in inputs and link["verdict"] != "broken"
                outcome = "not documentation" if is_input else link["verdict"]
                outcomes[name] = outcome, f"{outcomes[name][1]} ({link['reason']})"
    return outcomes


def _counts(checkout: Path, options: argparse.Namespace) -> list[int]:
    report = report_of(checkout, ".")
    outcomes = outcomes_of_planting(checkout, options.plant, options.seed) if options.plant else {}
    safe = [one for link in report["links"] for one in link["sources"] if one.get("fix", {}).get("safe")]
    if options.list:
        lines = [f"\n{checkout.name}: {report['summary']['scope']}", *(f"note: {note}" for note in report["notes"])]
        lines += _sample(report, options.list, options.seed)
        lines += (f"safe fix: {one['page']}:{one['line']} {one['raw']} -> {one['fix']['raw']}" for one in safe)
        lines += (f"planted, {outcome}: {place}" for outcome, place in outcomes.values() if outcome != "broken")
        print(*lines, sep="\n", file=sys.stderr)
    tally, summary = Counter(outcome for outcome, _ in outcomes.values()), report["summary"]
    return [summary["broken"], summary["unverified"], len(safe), len(outcomes), *map(tally.__getitem__, _OUTCOMES)]


def _sample(report: Any, count: int, seed: int) -> list[str]:
    broken = [(link, link["sources"][0]) for link in report["links"] if link["verdict"] == "broken" and link["sources"]]
    chosen = random.Random(seed).sample(broken, min(count, len(broken)))
    return sorted(f"broken: {one['page']}:{one['line']} {one['raw']} ({link['message']})" for link, one in chosen)


if __name__ == "__main__":
    main()
