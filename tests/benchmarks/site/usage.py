"""CPU time and memory of a process tree, from /proc."""

import threading
from contextlib import contextmanager
from pathlib import Path


def _list_process_tree(pid):
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return [pid, *(descendant for child in children for descendant in _list_process_tree(child))]


def get_cpu_seconds(pid):
    threads = [
        path
        for process_id in _list_process_tree(pid)
        for path in Path(f"/proc/{process_id}/task").glob("*/schedstat")
    ]
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def get_memory_mb(pid):
    """Return the summed PSS, which counts shared pages once."""
    rollups = [
        Path(f"/proc/{process_id}/smaps_rollup").read_text()
        for process_id in _list_process_tree(pid)
    ]
    return sum(int(text.partition("\nPss:")[2].split()[0]) for text in rollups) * 1024 / 1e6


@contextmanager
def sample_memory(pid):
    """Yield a list that gains a sample in MB five times a second."""
    samples_mb, finished = [get_memory_mb(pid)], threading.Event()

    def sample_until_finished():
        while not finished.wait(0.2):
            samples_mb.append(get_memory_mb(pid))

    thread = threading.Thread(target=sample_until_finished)
    thread.start()
    try:
        yield samples_mb
    finally:
        finished.set()
        thread.join()
        samples_mb.append(get_memory_mb(pid))
