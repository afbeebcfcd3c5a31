"""Bodies that go to files, and bodies that break off."""

import gzip
import io
import os

import pytest

from antcrawl import Fetcher
from tests.support.downloads import Resource, noise, run_job, until
from tests.support.replies import Reply, moved, sequence

OLD, NEW = noise(300_000), noise(300_000, seed=2)
NO_RETRY = {"max_retries": 0}
DATE = ("Last-Modified", "Tue, 01 Jan 2019 00:00:00 GMT")


def ranges(site):
    return [request.headers.get("range") for request in site.log]


async def test_the_file_appears_only_when_whole(site, tmp_path):
    site["/"], path, seen = Resource(NEW), tmp_path / "f", set()
    path.write_bytes(b"old")
    path.chmod(0o750)
    result = await run_job(site.url, to=path, on_event=lambda event: event.result or seen.add(path.read_bytes()))
    assert (seen, path.read_bytes(), result.path, result.body) == ({b"old"}, NEW, path, b"")
    assert (os.listdir(tmp_path), path.stat().st_mode & 0o777) == (["f"], 0o750)


@pytest.mark.parametrize("validator", [("ETag", '"one"'), DATE])
async def test_a_later_job_continues(site, tmp_path, validator):
    site["/"], path = Resource(OLD, validator, cuts=[1000]), tmp_path / "f"
    assert (await run_job(site.url, NO_RETRY, to=path)).state == "failed"
    assert not path.exists()
    result = await run_job(site.url, to=path)
    assert (path.read_bytes(), result.status, result.size, os.listdir(tmp_path)) == (OLD, 206, len(OLD), ["f"])
    assert (site.log[-1].headers["range"], site.log[-1].headers["if-range"]) == ("bytes=1000-", validator[1])


async def test_a_job_cancelled_at_its_last_byte_continues(site, tmp_path):
    site["/"], path = Resource(b"12345"), tmp_path / "f"
    await run_job(site.url, to=path, on_event=lambda event: event.received and event.cancel())
    assert (await run_job(site.url, to=path)).path.read_bytes() == b"12345"
    assert ranges(site) == [None, "bytes=4-"]


@pytest.mark.parametrize(
    "changed",
    [
        Resource(NEW, ("ETag", '"two"')),
        Resource(NEW, ("ETag", '"two"'), honours_if_range=False),
        Resource(NEW + b"longer"),
        Resource(NEW[:10]),
    ],
    ids=["changed", "ignores If-Range", "same tag, longer", "same tag, shorter"],
)
async def test_a_changed_resource_starts_over(site, tmp_path, changed):
    site["/"] = sequence(Resource(OLD, cuts=[1000]), changed)
    await run_job(site.url, NO_RETRY, to=tmp_path / "f")
    assert (await run_job(site.url, NO_RETRY, to=tmp_path / "f")).path.read_bytes() == changed.body


@pytest.mark.parametrize("validator", [None, ("ETag", 'W/"weak"')])
async def test_without_a_strong_validator_nothing_is_continued_or_left(site, tmp_path, validator):
    site["/"] = Resource(OLD, validator, cuts=[1000, 2000])
    await run_job(site.url, NO_RETRY, to=tmp_path / "f")
    assert os.listdir(tmp_path) == []
    assert (await run_job(site.url, to=tmp_path / "f")).path.read_bytes() == OLD
    assert ranges(site) == [None] * 3


@pytest.mark.parametrize("second", [{"url": "/other"}, {"url": "/", "resume": False}])
async def test_a_draft_is_not_always_continued(site, tmp_path, second):
    site["/"] = site["/other"] = sequence(Resource(OLD, cuts=[1000]), Resource(NEW))
    await run_job(site.url, NO_RETRY, to=tmp_path / "f")
    assert (await run_job(**second | {"url": site.url + second["url"]}, to=tmp_path / "f")).path.read_bytes() == NEW


@pytest.mark.parametrize("to", ["memory", "file", "stream"])
async def test_a_download_that_keeps_getting_on_outlasts_its_retries(site, outside, tmp_path, to):
    site["/"], outside["/f"], stream = (
        moved(outside.url + "/f"),
        Resource(OLD, cuts=[9] * 4, most=200_000),
        io.BytesIO(),
    )
    result = await run_job(site.url, to={"memory": None, "file": tmp_path / "f", "stream": stream}[to])
    assert (result.path.read_bytes() if result.path else result.body or stream.getvalue()) == OLD
    assert ranges(outside) == [None, *(f"bytes={start}-" for start in (9, 18, 27, 36, 200_036))]


async def test_a_stream_never_gets_a_byte_twice(site):
    site["/"], stream = sequence(Resource(OLD, cuts=[1000]), Reply(NEW)), io.BytesIO()
    result = await run_job(site.url, to=stream)
    assert (result.state, stream.getvalue()) == ("failed", OLD[:1000])
    assert "after 1,000 bytes" in result.message


async def test_an_encoded_reply_is_decoded_and_never_continued(site, tmp_path):
    whole = b"".join(Reply(gzip.compress(OLD), headers={"Content-Encoding": "gzip", "ETag": '"a"'}).pieces("GET"))
    site["/"] = sequence(whole[:200_000], whole)
    assert (await run_job(site.url, to=tmp_path / "f")).path.read_bytes() == OLD
    assert ranges(site) == [None, None]
    assert site.log[0].headers["accept-encoding"] == "identity"


async def test_an_encoded_range_is_refused(site, tmp_path):
    headers = {"Content-Encoding": "gzip", "Content-Range": "bytes 1000-299999/300000"}
    site["/"] = sequence(Resource(OLD, cuts=[1000]), Reply(gzip.compress(NEW[1000:]), 206, None, headers), Reply(OLD))
    assert (await run_job(site.url, to=tmp_path / "f")).path.read_bytes() == OLD


async def test_an_archive_labelled_as_encoded_stays_compressed(site, tmp_path):
    site["/a.tar.gz"] = Reply(archive := gzip.compress(b"tar"), headers={"Content-Encoding": "gzip"})
    assert (await run_job(site.url + "/a.tar.gz", to=tmp_path)).path.read_bytes() == archive


async def test_the_callers_own_range_is_left_alone(site):
    site["/"] = Resource(b"0123456789", honours_if_range=False)
    result = await run_job(site.url, headers={"Range": "bytes=7-"})
    assert (result.status, result.body) == (206, b"789")


async def test_an_error_page_replaces_neither_the_file_nor_the_draft(site, tmp_path):
    site["/"], path = sequence(Resource(OLD, cuts=[1000]), Reply("no", 403), Resource(OLD)), tmp_path / "f"
    path.write_bytes(b"mine")
    result = await run_job(site.url, to=path)
    assert (result.status, result.body, result.path, path.read_bytes()) == (403, b"no", None, b"mine")
    assert (await run_job(site.url, to=path)).path.read_bytes() == OLD
    assert ranges(site)[-1] == "bytes=1000-"


async def test_two_jobs_cannot_write_one_file(site, tmp_path):
    slow = site["/"] = Resource(OLD, cuts=[1000], stalls=True)
    async with Fetcher() as fetcher:
        first = fetcher.submit(site.url, to=tmp_path / "f")
        await until(lambda: first.status)
        assert "another download" in (await fetcher.submit(site.url, to=tmp_path / "f")).message
        slow.go.set()
    assert first.result.path.read_bytes() == OLD


async def test_a_pipe_is_written_in_place_and_its_fault_fails_the_job(site, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        site["/"] = sequence("small", lambda _: reader.close() or "small")
        assert (await run_job(site.url, to=pipe)).ok
        assert reader.read(100) == b"small"
        assert (await run_job(site.url, to=pipe)).message == f"cannot write {pipe}: Broken pipe"


@pytest.mark.parametrize(
    ("target", "disposition", "name"),
    [
        ("/a/report.pdf?x=1", None, "report.pdf"),
        ("/", None, "index.html"),
        ("/..%2F..%2Fup", None, "up"),
        ("/a", 'attachment; filename="../../up.txt"', "up.txt"),
        ("/a", "attachment; filename=/tmp/abs.txt", "abs.txt"),
        ("/a", r'attachment; filename="..\\win.txt"', "win.txt"),
        ("/a", "attachment; filename=..", "a"),
        ("/a", "attachment; filename=.bashrc", "bashrc"),
        ("/a", "attachment; filename=-rf", "rf"),
        ("/a", "attachment; filename=nul.txt", "_nul.txt"),
        ("/a", "attachment; filename=e.txt; filename*=UTF-8''%C3%A9%00%1B%E2%80%AE.txt", "é___.txt"),
        ("/a", "attachment; filename=" + "é.txt".encode().decode("latin-1"), "é.txt"),
        ("/a", "attachment; filename*=nonsense''x.txt", "x.txt"),
        ("/a", f"attachment; filename={'n' * 400}.tar.gz", "n" * 193 + ".tar.gz"),
    ],
)
async def test_a_servers_name_stays_in_the_folder(site, tmp_path, target, disposition, name):
    site[target] = Reply("x", headers={"Content-Disposition": disposition} if disposition else {})
    result = await run_job(site.url + target, to=f"{tmp_path}/out/")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [result.path] == [tmp_path / "out" / name]


async def test_a_servers_name_overwrites_nothing(site, tmp_path):
    site["/a.tar.gz"] = "new"
    (tmp_path / "a.tar.gz").write_text("mine")
    (tmp_path / "a-1.tar.gz").symlink_to(tmp_path / "elsewhere")
    names = [(await run_job(site.url + "/a.tar.gz", to=tmp_path, resume=on)).path.name for on in (True, True, False)]
    assert names == ["a-2.tar.gz", "a-2.tar.gz", "a-3.tar.gz"]
    assert (tmp_path / "a.tar.gz").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()
