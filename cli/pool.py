"""Spreads tasks over several workers."""

from __future__ import annotations

import queue
import threading
from argparse import Namespace
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait

from .outcomes import Outcome
from .supervisor import Supervisor
from .tasks import Task
from .worker_process import Worker


def in_parallel(
    options: Namespace, tasks: list[Task], progress_of: Callable[[Task], Callable[[float], object]]
) -> Generator[Outcome, None, None]:
    """The outcomes in the order of the tasks. Closing it stops the work, and leaves nothing half-written."""
    workers, stopped = [Worker(options.verbose) for _ in range(min(options.jobs, len(tasks)))], threading.Event()
    idle = queue.SimpleQueue[Worker]()
    for worker in workers:
        idle.put(worker)

    def carry_out(task: Task) -> Outcome:
        worker = idle.get()
        try:
            return Supervisor(options, worker, stopped).carry_out(task, progress_of(task))
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        for future in [threads.submit(carry_out, task) for task in tasks]:
            while not wait([future], timeout=0.2).done:  # a longer wait would keep Ctrl+C out on Windows
                pass
            yield future.result()
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()
