"""A bag of any kind as one stream of messages."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from zoo_ar.bags.files import storage_files
from zoo_ar.bags.messages import Message, Topic
from zoo_ar.bags.storages import DAMAGE, Mcap, Ros1, Sqlite
from zoo_ar.errors import ZooError

ZSTD = b"\x28\xb5\x2f\xfd"
STORAGES: dict[bytes, type[Mcap | Sqlite | Ros1]] = {
    b"\x89MCA": Mcap,
    b"SQLi": Sqlite,
    b"#ROS": Ros1,
}


class Bag:
    """Topics come from the storage files, not from metadata.yaml, which may be absent or stale.

    rosbags' own folder reader gives no messages of a topic whose QoS differs between the two.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[Topic] = Counter()
        files = storage_files(path)
        with ExitStack() as stack, self._guard():
            # A recorder that is killed as it splits leaves an empty last file.
            filled = [file for file in files if file.stat().st_size] or files
            self._parts = [_open(file, stack) for file in filled]
            self._stack = stack.pop_all()
        for part in self._parts:
            self.counts.update(part.counts)
        self.start = min((part.start for part in self._parts if part.counts.total()), default=0)
        """The time of the first message, in nanoseconds."""

    def names(self, *kinds: str) -> list[str]:
        """The topics of these types that hold messages."""
        return sorted({t.name for t, count in self.counts.items() if count and t.kind in kinds})

    def count(self, name: str) -> int:
        return sum(count for topic, count in self.counts.items() if topic.name == name)

    def messages(self, names: Collection[str] | None = None, start: int = 0) -> Iterator[Message]:
        """The messages of these topics, or of all, in the order of their recording."""
        names = {topic.name for topic in self.counts} if names is None else names
        with self._guard():
            for part in self._parts if names else ():
                for message in part.messages(names, start):
                    if message.topic.encoding == "cdr" and message.data.startswith(ZSTD):
                        unpacker = zstandard.ZstdDecompressor().decompressobj()
                        message = message._replace(data=unpacker.decompress(message.data))
                    yield message

    def first_sound(self, name: str) -> Message | None:
        """A topic's first message that is not damaged."""
        for message in self.messages([name]):
            with suppress(ZooError):
                message.decode()
                return message
        return None

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise ZooError(f"{self.path}: the bag is damaged: {cause}") from None


def _open(path: Path, stack: ExitStack) -> Mcap | Sqlite | Ros1:
    with path.open("rb") as file:
        magic = file.peek(4)[:4]
        if magic == ZSTD:
            unpacked = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            with unpacked.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(file, target)
            return _open(unpacked, stack)
    if magic not in STORAGES:
        raise ZooError(f"{path}: not an MCAP, SQLite or ROS 1 bag")
    return STORAGES[magic](path, stack)
