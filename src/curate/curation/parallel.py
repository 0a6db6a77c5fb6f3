"""One function over a stream of shards: in this process, in local processes or on a Dask cluster."""

import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, TypeVar

from curate.curation.extras import require
from curate.schemas import CurateError

_Shard = TypeVar("_Shard")
_Result = TypeVar("_Result")

CONNECT_SECONDS = 15
#: How long a cluster may stay without a worker, as while its jobs wait in a queue.
PATIENCE_SECONDS = 600


def map_shards(
    function: Callable[[_Shard], _Result],
    shards: Iterable[_Shard],
    *,
    workers: int = 1,
    scheduler: str | None = None,
) -> Generator[_Result, None, None]:
    """Yield `function(shard)` for each shard, in order, holding about two shards a worker at a time.

    With `scheduler`, the address of a Dask cluster, the work runs there and `workers` is unused. Otherwise it
    runs in `workers` new processes, or in this one if `workers` is 1. The function is pickled and sent to each
    worker once, so it may carry settings. It must be free of side effects, since a lost shard runs again, and
    safe in threads, which a Dask worker may have several of. An error that it raises is raised here.
    """
    if scheduler is None and workers <= 1:
        yield from map(function, shards)
        return
    opened: AbstractContextManager[_Pool]
    opened = _processes(function, workers) if scheduler is None else _cluster(function, scheduler)
    with opened as pool:
        pending: deque[Any] = deque()
        for shard in shards:
            pending.append(pool.submit(shard))
            while len(pending) > 2 * pool.size():
                yield pool.result(pending.popleft())
        while pending:
            yield pool.result(pending.popleft())


@dataclass(frozen=True)
class _Pool:
    submit: Callable[[Any], Any]
    result: Callable[[Any], Any]
    size: Callable[[], int]


@contextmanager
def _processes(function: Callable[[Any], Any], workers: int) -> Generator[_Pool, None, None]:
    # Unlike the standard library's pool, loky never runs the caller's script again in a worker.
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function, os.getpid()))
    try:
        yield _Pool(
            lambda shard: executor.submit(_in_worker, shard), lambda job: job.result(), lambda: workers
        )
    except BrokenExecutor:
        raise CurateError(
            "A worker process was killed, perhaps for lack of memory. Run it again with fewer --workers."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


_worker_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any], Any], parent: int) -> None:
    global _worker_function
    _worker_function = function
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """A killed parent cannot end its workers, which would stay for ever with posts in their memory."""
    import psutil

    try:
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)


def _in_worker(shard: Any) -> Any:
    return _worker_function(shard)


@dataclass(frozen=True)
class _Sealed:
    """Dask prints a task's arguments in its logs and dashboard. It cannot see into these."""

    content: Any = field(repr=False)


def _unpack(packed: _Sealed, expected: str) -> _Sealed:
    if (found := version("curate")) != expected:
        raise CurateError(f"A worker has curate {found}, not {expected}. Install the same version on all.")
    return _Sealed(pickle.loads(packed.content))


def _on_cluster(function: _Sealed, shard: _Sealed) -> _Sealed:
    """An error returns as a value, because a worker would log its message, which may quote a post."""
    try:
        return _Sealed((function.content(shard.content), None))
    except Exception as error:
        return _Sealed((None, error))


@contextmanager
def _cluster(function: Callable[[Any], Any], address: str) -> Generator[_Pool, None, None]:
    distributed = require("distributed", extra="dask")
    import cloudpickle

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError):
        raise CurateError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` printed, "
            "such as tcp://node1:8786."
        ) from None

    def result(job: Any) -> Any:
        while True:
            try:
                value, error = job.result(timeout=PATIENCE_SECONDS).content
                break
            except TimeoutError:
                if not client.nthreads():
                    raise CurateError(f"The cluster at {address} has no workers. Start some.") from None
            except distributed.KilledWorker:
                raise CurateError(
                    "One shard killed every worker that tried it, perhaps for lack of memory. Give them more."
                ) from None
            except ImportError:
                raise CurateError(f"Install curate on the scheduler and workers at {address}.") from None
        if error is not None:
            raise error
        return value

    with client:
        try:
            # As a task, and not scattered, the function is made again if the workers that hold it die.
            held = client.submit(_unpack, _Sealed(cloudpickle.dumps(function)), version("curate"), pure=False)
            yield _Pool(
                lambda shard: client.submit(_on_cluster, held, _Sealed(shard), pure=False),
                result,
                lambda: max(2, sum(client.nthreads().values())),
            )
        except Exception as error:
            lost = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if lost or client.status != "running":
                raise CurateError(f"The Dask scheduler at {address} went away. Start it again.") from None
            raise
