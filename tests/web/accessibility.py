"""Runs axe-core on what a Playwright page shows."""

_GRAVE = ("serious", "critical")


def assert_accessible(page):
    """Fails on anything serious or critical, in the light or the dark scheme."""
    from axe_playwright_python.sync_playwright import Axe

    was_dark, faults = page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches"), []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
            for rule in Axe().run(page).response["violations"]
            for node in rule["nodes"]
            if node["impact"] in _GRAVE
        ]
    page.emulate_media(color_scheme="dark" if was_dark else "light")
    if faults:
        raise AssertionError("\n".join([page.url, *faults]))
