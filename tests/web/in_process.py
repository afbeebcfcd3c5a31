"""The interface in the test's own process, where no schedule runs by itself."""

import asyncio
import contextlib

from aiohttp.test_utils import TestClient, TestServer

from antcrawl.app.sites.folder import SiteFolder
from antcrawl.web.guard import Guard
from antcrawl.web.server import build_app


class Client:
    def __init__(self, client, workspace, guard):
        self._client, self.workspace, self._bearer = client, workspace, {"Authorization": f"Bearer {guard.token}"}

    async def get(self, path):
        return await (await self._client.get("/api" + path, headers=self._bearer)).json()

    async def html(self, path):
        answer = await self._client.get(path, headers=self._bearer)
        assert answer.status == 200
        return await answer.text()

    async def post(self, path, **fields):
        return await (await self._client.post("/api" + path, json=fields, headers=self._bearer)).json()

    async def upload(self, path, form):
        return await (await self._client.post("/api" + path, data=form, headers=self._bearer)).json()

    async def run(self, path, **fields):
        """Gives the site's path and its state once the run that this begins is on record."""
        crawl = self.workspace.find((await self.post(path, **fields))["crawl"]["id"])
        await self.settle(crawl)
        return f"/crawls/{crawl.name}", crawl.describe()

    async def look_inside(self, url):
        """Gives the Page tool's source of a URL."""
        path = f"/tool/{(await self.post('/tool', url=url))['job']['id']}?tab=source"
        while (answer := await self.get(path))["job"]["state"] == "running":
            await asyncio.sleep(0.02)
        return answer

    async def settle(self, crawl):
        while crawl.record.attempt:
            await asyncio.sleep(0.1)
            await crawl.poll(now=True)


@contextlib.asynccontextmanager
async def interface(folder, **keywords):
    workspace, guard = SiteFolder(str(folder), **keywords), Guard()
    async with TestClient(TestServer(build_app(workspace, guard))) as client:
        yield Client(client, workspace, guard)
    await workspace.close()
