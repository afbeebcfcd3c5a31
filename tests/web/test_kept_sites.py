"""The sites that the interface of release 0.1 left in a folder open whole.

That release wrote the archive. One site has two runs and an ignored link, and the other has a schedule and a paused
second run. `shown.json` holds what its routes answered.
"""

import json
import tarfile
from pathlib import Path

from antcrawl.app.sites.rechecks import wait_for_listing
from tests.web.in_process import interface


def known_keys(value, like):
    """Leave out the keys that have been added since."""
    if isinstance(like, dict):
        return {key: known_keys(value[key], inner) for key, inner in like.items()}
    return [known_keys(*pair) for pair in zip(value, like, strict=True)] if isinstance(like, list) else value


async def test_settings_history_comparison_and_the_last_good_result_are_kept(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "surface/format-2/interface.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    shown = json.loads((tmp_path / "shown.json").read_text())
    async with interface(tmp_path) as ui:
        assert len(ui.workspace.sites()) == len(shown) == 2
        for path, then in shown.items():
            await wait_for_listing(site := ui.workspace.find(path.removeprefix("/crawls/")))
            before = then.pop("links_before", None)
            links = {name: (await ui.get(f"{path}/links?verdict={name}"))["links"] for name in then["links"]}
            now = await ui.get(f"{path}/history") | await ui.get(f"{path}/settings") | {"links": links}
            assert known_keys(now, then) == then
            assert not any(run["has_links"] for run in now["runs"]) and now["comparable"] == []
            for run in now["runs"]:
                assert "rows" not in await ui.get(f"{path}/changes?run={run['at']}")
                assert "Only the counts were kept" in await ui.html(f"{path}/changes?run={run['at']}")
            assert "/changes" not in (history := await ui.html(f"{path}/history")) and "Only its counts" in history
            assert list((await ui.get(f"{path}/audit"))["indexability"]) in (["unknown"], [])
        await ui.post(f"{path}/discard")
        await wait_for_listing(site)
        before = [link for link in before if not link["url"].endswith("/later")]  # It was ignored after that run.
        assert known_keys((await ui.get(f"{path}/links"))["links"], before) == before != []
