"""The same output from local processes and from a real Dask cluster on loopback."""

import os
import signal

import pytest

from curate.curation.ingest import Selection
from curate.curation.parallel import map_shards


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("dask"),
            silence_logs=False,
        ) as started,
        distributed.Client(started, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def run(dumps, small_blocks):
    records = [dumps.submission(f"s{n}", f"u{n % 7}", n) for n in range(50)]
    records += [
        dumps.comment(f"c{n % 290}", f"u{n % 10}", 99, f"s{n % 10}", subreddit="ab"[n % 2])
        for n in range(300)
    ]
    records[200] = b"{bad"
    paths = [dumps.write(records), dumps.write("author,text,community\nu1,From a table,a\n", "b.csv")]

    def ingested(**where):
        _, result = dumps.read(paths, Selection(["a", "bipolar"]), **where)
        return dumps.out.read_bytes(), result

    return ingested


def test_local_processes_give_the_same_bytes(run):
    assert run(workers=2) == run()


def test_a_failing_shard_raises_here_and_reaches_no_workers_log(cluster):
    with pytest.raises(ValueError, match="private words"):
        list(map_shards(int, ["1", "private words"], scheduler=cluster.scheduler.address))
    assert "private words" not in str([cluster.get_worker_logs(), cluster.get_scheduler_logs()])


def test_a_cluster_gives_the_same_bytes_also_when_a_worker_is_killed_midway(run, cluster):
    local, address = run(), cluster.scheduler.address
    assert run(scheduler=address) == local
    workers, shards = set(cluster.run(os.getpid).values()), []

    def kill_one(rows):
        shards.append(rows)
        if len(shards) == 15:
            os.kill(min(workers), signal.SIGKILL)

    assert run(scheduler=address, progress=kill_one) == local
    assert len(shards) > 30
    assert min(workers) not in cluster.run(os.getpid).values()
