"""A background thread on which the latest request wins."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic, TypeVar

from tcmviz.errors import Cancelled
from tcmviz.support.progress import Progress

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Outcome(Generic[Key, Value]):
    """A value that a job produced, with the key of the request that asked for it."""

    key: Key
    value: Value


@dataclass(eq=False)
class _Request(Generic[Key, Value]):
    key: Key
    progress: Progress = field(default_factory=Progress)
    issued: float = field(default_factory=monotonic)
    newest: deque[Value] = field(default_factory=lambda: deque(maxlen=1))
    started: bool = False
    ended: bool = False
    failure: Exception | None = None


class LatestJobWorker(Generic[Key, Value]):
    """Runs one job at a time, and drops those that a later request has made pointless.

    A job takes a `Progress` and yields ever better values. The values, and any failure, reach the owner's
    thread only when that calls `collect`, so the owner needs no locks.
    """

    def __init__(self, name: str, on_failure: Callable[[Exception], None]) -> None:
        self.outcome: Outcome[Key, Value] | None = None
        """The newest value collected. It may answer an earlier request, so compare its key."""
        self._on_failure = on_failure
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"tcmviz-{name}")
        self._latest: _Request[Key, Value] | None = None
        self._open: list[_Request[Key, Value]] = []
        self._closed = False

    def request(
        self, key: Key, job: Callable[[Progress], Iterable[Value]], *, interrupt: bool = True
    ) -> None:
        """Start `job`, unless `key` is already the latest request. A panel can therefore ask on every frame.

        Without `interrupt`, a job that is under way may finish first, which suits a stream of quick requests.
        """
        if self._closed or self.wants(key):
            return
        for request in self._open:
            if interrupt or not request.started:
                request.progress.cancel()
        self._latest = _Request(key)
        self._open.append(self._latest)
        self._executor.submit(self._work, self._latest, job)

    def wants(self, key: Key) -> bool:
        return self._latest is not None and self._latest.key == key

    def value_for(self, key: Key) -> Value | None:
        return self.outcome.value if self.outcome and self.outcome.key == key else None

    def cancel(self) -> None:
        """Stop the work, but keep the outcome so far. The same key can then be requested again."""
        self._latest = None
        for request in self._open:
            request.progress.cancel()

    def forget(self) -> None:
        """Stop the work and drop its outcome, so that nothing here refers to an earlier request."""
        self.cancel()
        self.outcome = None

    @property
    def busy(self) -> bool:
        return bool(self._open)

    @property
    def progress(self) -> Progress | None:
        """The progress of the latest request, or None once it has ended."""
        return self._latest.progress if self._latest and self._latest in self._open else None

    @property
    def seconds_since_request(self) -> float:
        return monotonic() - self._latest.issued if self._latest else math.inf

    def collect(self) -> bool:
        """Take in what the thread has done, and say whether there was anything."""
        news = False
        for request in list(self._open):
            ended = request.ended  # This is read first, because a last value may arrive until it is set.
            if request.newest and not request.progress.cancelled:
                self.outcome, news = Outcome(request.key, request.newest.pop()), True
            if ended:
                self._open.remove(request)
                news = True
                if request.failure and request is self._latest:
                    self._on_failure(request.failure)
        return news

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._executor.shutdown()

    @staticmethod
    def _work(request: _Request[Key, Value], job: Callable[[Progress], Iterable[Value]]) -> None:
        request.started = True
        try:
            request.progress.check()
            for value in job(request.progress):
                request.newest.append(value)
                request.progress.check()
        except Cancelled:
            pass
        except Exception as failure:
            request.failure = failure
        finally:
            request.ended = True
