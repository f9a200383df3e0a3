"""A second core for one input: frames are decoded ahead of their turn."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
DEPTH = 4


def ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """The same items, which another thread makes a few in advance. None must not be one."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(DEPTH))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.submit(items.close)
