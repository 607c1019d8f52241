"""Run a function over items as Dask tasks, or on threads when there is no client."""

import contextvars
import functools
import itertools
import operator
import os
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute import progress
from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.errors import UhdsraError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = "uhdsra.patience"
"""Dask setting: the seconds to wait while no worker can run a task."""
FAILURE = "uhdsra-failure"
"""Scheduler metadata: why the cluster has given up."""

_WINDOW, _POLL_SECONDS = 16, 2
_thread = threading.local()


def current_client() -> Any:
    """The current Dask client, if any; None inside a task, which must not wait on others."""
    if "distributed" not in sys.modules or _in_task():
        return None
    from distributed import Client

    try:
        return Client.current()
    except ValueError:
        return None


def _in_task() -> bool:
    return getattr(_thread, "in_task", False)


def granted_cores() -> int:
    """The cores that this process may use, minding affinity and cgroups."""
    from dask.system import CPU_COUNT

    return min(CPU_COUNT, int(os.environ.get("SLURM_CPUS_PER_TASK", CPU_COUNT)))


def slots() -> int:
    """How many tasks can run at once."""
    client = current_client()
    return granted_cores() if client is None else max(1, sum(client.nthreads().values()))


class Task(Generic[Result]):
    """A call that Dask passes on as it is, without searching its arguments for futures."""

    def __init__(self, function: Callable[..., Result], *args: Any) -> None:
        self.call = partial(function, *args)

    def __call__(self, *inputs: Any) -> Result:
        outer, _thread.in_task = _in_task(), True
        try:
            return self.call(*inputs)
        finally:
            _thread.in_task = outer


def task_key(stage: str) -> str:
    """A fresh key that the dashboard files under the stage's name."""
    return f"{stage.replace(' ', '_').replace('-', '_')}-{uuid.uuid4().hex}"


def workers_with(client: Any, resources: dict[str, float] | None) -> list[str]:
    """The addresses of the workers that have those resources."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return [
        name for name, worker in workers.items() if set(resources or ()) <= set(worker["resources"])
    ]


def _result(client: Any, future: Any, resources: dict[str, float] | None) -> Any:
    """Wait for a task, but not for ever when no worker can run it."""
    if client is None:
        return future.result()
    import dask.config
    from distributed import KilledWorker

    kind, patience = "GPU worker" if resources else "worker", dask.config.get(PATIENCE, 600)
    last_seen = time.monotonic()
    while True:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except KilledWorker as error:
            raise UhdsraError(
                f"Workers keep dying in task {error.task}, probably for lack of memory; use fewer "
                "--workers, or give each more."
            ) from error
        except TimeoutError:
            if future.done() and future.status == "error":
                raise
        if failure := client.get_metadata(FAILURE, None):
            raise UhdsraError(failure)
        if workers_with(client, resources):
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > patience:
            raise UhdsraError(f"There has been no {kind} for {patience:,.0f} s; check the cluster.")


def run_tasks(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    stage: str,
    *,
    count: int | None = None,
    resources: dict[str, float] | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, so that sums do not depend on timing.

    Only a few tasks per worker are in flight, which bounds the scheduler's graph and the results
    in memory. `count` is the number of items, if they come from a generator.
    """
    if _in_task():
        yield from map(function, items)
        return
    progress.tell(stage, added=len(items) if isinstance(items, Sequence) else count or 0)
    client = current_client()
    with ThreadPoolExecutor(granted_cores()) as pool:

        def submit(item: Item) -> Any:
            if client is None:
                return pool.submit(Task(function, item))
            return client.submit(Task(function, item), key=task_key(stage), resources=resources)

        waiting = map(submit, items)
        flying = deque(itertools.islice(waiting, _WINDOW))
        try:
            for done in itertools.count():
                if not flying:
                    return
                if done % _WINDOW == 0 and len(flying) >= _WINDOW:  # workers may have joined
                    flying.extend(itertools.islice(waiting, max(0, 4 * slots() - len(flying))))
                result = _result(client, flying[0], resources)
                flying.popleft()
                flying.extend(itertools.islice(waiting, 1))
                progress.tell(stage, finished=1)
                yield result
        finally:
            for future in flying:
                future.cancel()


def total(parts: Iterable[Any]) -> NDArray[np.float64]:
    """The sum of the arrays that tasks yield, holding one at a time."""
    return functools.reduce(operator.iadd, (np.array(part, np.float64) for part in parts))


def _each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]


def run_light_tasks(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str
) -> Iterator[Result]:
    """As `run_tasks`, for items so quick that a few should share the cost of one task."""
    count = len(items)
    if count > 4:
        workers = slots()
        count = min(count, workers * -(-count // (6 * workers)))
    groups = [items[len(items) * i // count : len(items) * (i + 1) // count] for i in range(count)]
    return itertools.chain.from_iterable(run_tasks(partial(_each, function), groups, stage))


def run_task(function: Callable[[], Result], stage: str, **placement: Any) -> Result:
    """Run one call as a task and wait for it."""
    [result] = run_tasks(operator.call, [function], stage, **placement)
    return result


def _save(
    function: Callable[[Any], Record], checkpoint: Checkpoint, numbered: tuple[int, Any]
) -> None:
    if not checkpoint.has(str(numbered[0])):
        checkpoint.save(str(numbered[0]), function(numbered[1]))


def run_resumable(
    function: Callable[[Item], Record],
    items: Iterable[Item],
    stage: str,
    checkpoint: Checkpoint,
    **options: Any,
) -> Iterator[Record]:
    """As `run_tasks`; each task saves its result, and is skipped if it already has.

    The driver reads the saved results, which costs it less than receiving them.
    """
    if isinstance(items, Sequence):
        options["count"] = len(items)
    if checkpoint.folder is None:
        return run_tasks(function, items, stage, **options)
    done = run_tasks(partial(_save, function, checkpoint), enumerate(items), stage, **options)
    return (checkpoint.read(str(number)) for number, _ in enumerate(done))


def side_by_side(
    function: Callable[[Item], Result], items: Sequence[Item], at_once: int
) -> list[Result]:
    """Call `function` on threads of the driver, so that each call may run tasks of its own."""
    if at_once <= 1 or len(items) <= 1:
        return [function(item) for item in items]
    from threadpoolctl import threadpool_limits

    pool = ThreadPoolExecutor(at_once)
    try:
        # Left alone, every call's linear algebra would start a thread on every core.
        with threadpool_limits(max(1, granted_cores() // at_once), "blas"):
            calls = [pool.submit(contextvars.copy_context().run, function, item) for item in items]
            return [call.result() for call in calls]
    finally:
        # After an error or Ctrl-C, closing the cluster ends the calls that still wait on it.
        pool.shutdown(wait=False, cancel_futures=True)


def map_held(
    blocks: Sequence[Any], stage: str, resources: dict[str, float] | None = None
) -> Callable[[Callable[[Any], Any]], Iterator[Any]]:
    """Compute Dask's delayed `blocks` once, and return a map over them where they stay."""
    client = current_client()
    if client is None:
        import dask

        return partial(run_tasks, items=dask.compute(*blocks, scheduler="threads"), stage=stage)
    held = client.compute(list(blocks))

    def each(function: Callable[[Any], Any]) -> Iterator[Any]:
        progress.tell(stage, added=len(held))
        task = Task(function)
        futures = [
            client.submit(task, block, key=task_key(stage), resources=resources) for block in held
        ]
        results = [_result(client, future, resources) for future in futures]
        progress.tell(stage, finished=len(held))
        return iter(results)

    return each
