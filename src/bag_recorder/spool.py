"""Writes a bag in a thread of its own, so that a slow disk does not hold up reception."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from zoo_ar.bags.messages import Message
from zoo_ar.bags.writer import BagWriter

MOST_WAITING = 512 << 20
"""Bytes that may wait for the disk."""


class Spool:
    def __init__(self, bag: BagWriter, warn: Callable[[str], None]) -> None:
        self._bag, self._warn = bag, warn
        self._thread = ThreadPoolExecutor(1)
        self._batch: list[Message] = []
        self._waiting: deque[tuple[Future[None], int]] = deque()

    def add(self, message: Message) -> None:
        self._batch.append(message)

    def flush(self) -> None:
        """Send the messages so far on their way, and raise if earlier ones failed."""
        batch, self._batch = self._batch, []
        size = sum(len(message.data) for message in batch)
        self._waiting.append((self._thread.submit(self._write, batch), size))
        while self._waiting and self._waiting[0][0].done():
            self._waiting.popleft()[0].result()
        while sum(size for _, size in self._waiting) > MOST_WAITING:
            self._warn("the disk does not keep up, so frames may be lost")
            self._waiting.popleft()[0].result()

    def close(self) -> None:
        try:
            self.flush()
            for written, _ in self._waiting:
                written.result()
        finally:
            self._thread.shutdown(cancel_futures=True)
            self._bag.close()

    def _write(self, batch: list[Message]) -> None:
        for message in batch:
            self._bag.write(message)
        self._bag.flush()
