"""Runs axe-core on what a Playwright page shows."""

_GRAVE = ("serious", "critical")
# The schemes differ only in colour, and a run of every rule is slow.
_RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
_RUN = "options => axe.run({...options, resultTypes: ['violations']}).then(found => found.violations)"


def assert_accessible(page):
    """Fails on anything serious or critical, in the light or the dark scheme."""
    from axe_playwright_python.base import AXE_SCRIPT

    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    was_dark, faults = page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches"), []
    for scheme, options in _RULES.items():
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
            for rule in page.evaluate(_RUN, options)
            for node in rule["nodes"]
            if node["impact"] in _GRAVE
        ]
    page.emulate_media(color_scheme="dark" if was_dark else "light")
    if faults:
        raise AssertionError("\n".join([page.url, *faults]))
