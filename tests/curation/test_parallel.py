import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from curate.curation import parallel
from curate.curation.extras import require
from curate.curation.parallel import map_shards
from curate.schemas import CurateError


@pytest.mark.parametrize("workers", [1, 2])
def test_results_keep_their_order_and_few_shards_are_held(workers):
    taken = []
    shards = (taken.append(n) or n for n in range(40))
    for done, result in enumerate(map_shards(lambda n: n * n, shards, workers=workers)):
        assert result == done * done
        assert len(taken) <= done + 2 * workers + 1
    assert len(taken) == 40


def test_the_functions_error_is_raised_as_it_is():
    with pytest.raises(ZeroDivisionError):
        list(map_shards(lambda n: 1 / n, [1, 0], workers=2))


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(CurateError, match="killed"):
        list(map_shards(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(9), workers=2))


def test_workers_die_with_a_killed_parent(tmp_path):
    # The script has no __main__ guard, as users' scripts often have not.
    script = tmp_path / "parent.py"
    script.write_text(
        "import os, time\n"
        "from curate.curation.parallel import map_shards\n"
        "for pid in map_shards(lambda _: os.getpid(), range(9), workers=2):\n"
        "    print(pid, flush=True)\n"
        "    time.sleep(60)\n"
    )
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_no_scheduler_is_a_clear_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(CurateError, match="No Dask scheduler answers"):
            list(map_shards(str, [1], scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}"))


def test_a_cluster_with_no_workers_or_that_goes_away_is_a_clear_error(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 2)
    settings = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=0, **settings) as cluster:
        with monkeypatch.context() as patch, pytest.raises(CurateError, match="no workers"):
            patch.setattr(parallel, "PATIENCE_SECONDS", 0.2)
            list(map_shards(str, [1], scheduler=cluster.scheduler_address))
        cluster.scale(1)
        results = map_shards(str, range(99), scheduler=cluster.scheduler_address)
        assert next(results) == "0"
    with pytest.raises(CurateError, match="went away"):
        list(results)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    assert require("json", extra="dask").loads("1") == 1
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CurateError, match=r'pip install "\.\[dask\]"'):
        list(map_shards(str, [1], scheduler="unused"))
