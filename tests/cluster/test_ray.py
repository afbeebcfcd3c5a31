import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.cluster.conftest import give_up
from tests.support.cli import run_cli

pytestmark = pytest.mark.service

# The process namespace ends whatever Ray has started, however the test ends.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED += ["--map-root-user"] * (os.geteuid() != 0)
ISOLATED += ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin"; ip link set lo up && "$@"', "sh"]


@pytest.fixture(autouse=True)
def needs_ray():
    if not find_spec("ray"):
        give_up("Ray is not installed")


def test_ray_runs_the_workers_and_restarts_them(mongo_folder):
    if sys.platform != "linux" or subprocess.run([*ISOLATED, "true"]).returncode:
        give_up("Ray is tested only in a network namespace, which needs unshare and ip")
    command = [*ISOLATED, sys.executable, "-m", "tests.cluster.on_ray", str(mongo_folder / "ray")]
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    environment["HOME"] = str(mongo_folder)  # Ray keeps a token there
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, timeout=170)
    assert ran.returncode == 0, ran.stderr.decode()[-4000:]


def test_unreachable_ray(store, dead_url):
    refused = run_cli("crawl", dead_url, "--store", store, "--ray", dead_url.removeprefix("http://"))
    refused.assert_refused("cannot reach Ray")
