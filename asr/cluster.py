"""A Dask cluster as an executor, for the same tasks that local threads run."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lexicon.errors import InputError

_CONNECT_SECONDS = 10


class _Cluster(Executor):
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._task: object = None
        self._sent = None

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        # A task holds a whole model, so it travels once. As the result of a task of its own, and not as
        # scattered data, it outlives the worker that holds it.
        if task is not self._task:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._task, self._sent = task, self._client.submit(_Boxed(task), pure=False)
        return self._executor.submit(_call, self._sent, _Boxed((Path.cwd(), arguments, options)))


class _Boxed:
    """Keeps Dask from taking our tuples and records apart in search of its own tasks."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def __call__(self) -> Any:
        return self._content


def _call(task: Callable[..., Any], boxed: _Boxed) -> Any:
    folder, arguments, options = boxed()
    # A corpus may name its audio relative to where the command was given.
    with suppress(FileNotFoundError):
        os.chdir(folder)
    return task(*arguments, **options)


def _nearest_folder(path: Path | None) -> Path | None:
    return path and next(place for place in (path.resolve(), *path.resolve().parents) if place.is_dir())


@contextmanager
def dask_executor(address: str, folder: Path | None = None) -> Iterator[Executor]:
    """The cluster at a scheduler's `address`, to pass as `jobs`.

    Features and alignments pass through files, so every worker must see `folder` (default: the temporary
    folder) and the audio under the same paths.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; in a clone, run: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers ({error})") from None
    with client:
        with tempfile.NamedTemporaryFile(dir=_nearest_folder(folder), prefix=".stress-asr-") as probe:
            if not client.submit(Path(probe.name).exists, pure=False).result():
                raise InputError(
                    f"the cluster's workers cannot see {Path(probe.name).parent}; "
                    "put -o, --cache and TMPDIR on a disk that they share"
                )
        yield _Cluster(client)
