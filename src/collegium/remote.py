"""Workers on an existing Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from collegium.chains import Pool
from collegium.errors import ClusterError, require_extra

CONNECT_SECONDS = 4
EMPTY_SECONDS = 15  # to wait for a worker, when the cluster has none


@contextmanager
def connect(address: str, shared: object) -> Iterator[Pool]:
    """Dask runs a step again elsewhere if its worker dies, from the same state and generator."""
    require_extra("--scheduler", "cluster", "distributed")
    from distributed import Client, KilledWorker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures become our errors
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, as tcp://HOST:PORT."
        ) from None
    try:
        _wait_for_worker(client, address)
        _check_versions(client)
        (held,) = client.scatter([shared], broadcast=True, hash=False)
        yield partial(_run, client, address, held)
    except (CancelledError, ConnectionError, KilledWorker, TimeoutError) as error:
        raise _lost(address) from error
    finally:
        client.close(CONNECT_SECONDS)


def _run(
    client: Any, address: str, held: Any, step: Callable[..., Any], jobs: Iterable[Any]
) -> list[Any]:
    from distributed import wait

    own = version("collegium")
    futures = [client.submit(partial(_step, own, step, job), held, pure=False) for job in jobs]
    while True:
        try:
            wait(futures, timeout=2)
        except TimeoutError:
            _wait_for_worker(client, address)
        else:
            return list(client.gather(futures))


def _step(wanted: str, step: Callable[..., Any], job: Any, shared: Any) -> Any:
    _require_version("A worker", version("collegium"), wanted)  # it may have joined late
    return step(shared, job)


def _wait_for_worker(client: Any, address: str) -> None:
    end = time.monotonic() + EMPTY_SECONDS
    while client.status == "running":
        try:
            if client.nthreads():
                return
        except OSError:
            break
        if time.monotonic() > end:
            raise ClusterError(
                f"The cluster has no workers. Start some with `dask worker {address}`."
            )
        time.sleep(0.2)
    raise _lost(address)


def _lost(address: str) -> ClusterError:
    return ClusterError(
        f"The cluster at {address} lost its scheduler or its workers. If this run has --save, "
        "repeat it with --resume."
    )


def _check_versions(client: Any) -> None:
    def installed() -> str | None:  # sent whole, since the other end may lack this module
        from importlib import metadata

        return next((one.version for one in metadata.distributions(name="collegium")), None)

    found = {f"The worker {name}": one for name, one in client.run(installed).items()}
    for who, one in (found | {"The scheduler": client.run_on_scheduler(installed)}).items():
        _require_version(who, one, version("collegium"))


def _require_version(who: str, found: str | None, wanted: str) -> None:
    if found != wanted:
        has = f"Collegium {found}" if found else "no Collegium"
        raise ClusterError(
            f"{who} has {has}, and this run needs {wanted}. Install that on every machine."
        )
