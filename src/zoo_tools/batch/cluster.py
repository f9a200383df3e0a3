"""The same workers, under a Dask cluster that shares this machine's files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_tools.batch.crew import Crew, Submit
from zoo_tools.batch.job import Job, Summary

CONNECT_SECONDS = 10
_crew = Crew()
"""Used in each Dask worker."""


@contextmanager
def cluster_workers(address: str, say: Callable[[str], None]) -> Iterator[Submit]:
    """Dask gives the jobs of a worker that dies to the others. Nothing listens on this side."""
    try:
        from distributed import Client
    except ImportError:
        raise ZooError("--scheduler needs Dask: pip install 'zoo_ar[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ZooError(f"no Dask scheduler answers at '{address}': {error}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}")
        executor = client.get_executor(pure=False)
        try:
            yield lambda job: executor.submit(_run, job)
        finally:
            executor.shutdown(wait=False)
        with suppress(OSError):
            client.run(_dismiss, on_error="ignore")


def _run(job: Job) -> tuple[Path, Summary]:
    return _crew.run(job)


def _dismiss() -> None:
    _crew.dismiss()
