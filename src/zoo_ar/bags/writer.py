"""Writes rosbag2 so that what is on the disk is a whole bag at every moment."""

import os
import sqlite3
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import yaml
from mcap.writer import CompressionType, Writer

from zoo_ar.bags.files import METADATA, METADATA_KEY, refuse_existing
from zoo_ar.bags.messages import Message, Topic, types
from zoo_ar.errors import ZooError
from zoo_ar.files import whole

METADATA_VERSION = 5
"""Humble's. Later distributions read it, and Humble cannot read theirs."""
MCAP_END = (
    struct.pack("<BQI", 0x0F, 4, 0) + struct.pack("<BQQQI", 2, 20, 0, 0, 0) + b"\x89MCAP0\r\n"
)
"""The data end record, a footer that points to no index, and the magic."""
HUMBLE_TABLES = """
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL,
    metadata TEXT NOT NULL);
CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
    timestamp INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
INSERT INTO schema VALUES (3, 'humble');
"""
MOST_PENDING = 4 << 20
"""Bytes that are held before they are flushed."""


class BagWriter:
    """`storage` is mcap or sqlite3. What was flushed survives a kill or a full disk."""

    def __init__(self, folder: Path, storage: str = "mcap") -> None:
        refuse_existing(folder)
        self.folder, self._storage, self._made = folder, storage, not folder.exists()
        self.counts: Counter[Topic] = Counter()
        """The messages that are on the disk."""
        self._pending: list[Message] = []
        self._pending_bytes = 0
        self._span: tuple[int, int] | None = None
        kind = _Mcap if storage == "mcap" else _Sqlite
        self.file = folder / f"{folder.resolve().name}_0{kind.SUFFIX}"
        with self._guard():
            folder.mkdir(parents=True, exist_ok=True)
            self.file.touch(exist_ok=False)
            self._store: _Mcap | _Sqlite | None = kind(self.file)

    def write(self, message: Message) -> None:
        self._pending.append(message)
        self._pending_bytes += len(message.data)
        if self._pending_bytes > MOST_PENDING:
            self.flush(describe=False)

    def flush(self, describe: bool = True) -> None:
        """Put all messages on the disk and, to `describe` them, bring the metadata up to date."""
        batch, self._pending, self._pending_bytes = self._pending, [], 0
        with self._guard():
            if batch and self._store:
                store, self._store = self._store, None  # A store that has failed takes no more.
                store.append(batch)
                self._store = store
                describe |= any(message.topic not in self.counts for message in batch)
                self.counts.update(message.topic for message in batch)
                times = [*(self._span or ()), *(message.time for message in batch)]
                self._span = min(times), max(times)
            if describe:
                self._describe()

    def close(self) -> None:
        self.flush()
        with self._guard():
            if store := self._store:
                self._store = None
                store.finish()

    def discard(self) -> None:
        """Remove a closed bag."""
        self.file.unlink()
        (self.folder / METADATA).unlink()
        if self._made:
            self.folder.rmdir()

    def _describe(self) -> None:
        first, last = self._span or (0, 0)
        extent = {
            "starting_time": {"nanoseconds_since_epoch": first},
            "duration": {"nanoseconds": last - first},
            "message_count": self.counts.total(),
        }
        topics = [
            {"topic_metadata": _topic_metadata(topic), "message_count": count}
            for topic, count in self.counts.items()
        ]
        information = {
            "version": METADATA_VERSION,
            "storage_identifier": self._storage,
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self.file.name],
            "files": [{"path": self.file.name, **extent}],
        }
        with whole(self.folder / METADATA) as draft:
            draft.write_text(yaml.dump({METADATA_KEY: information}, None, _Dumper, sort_keys=False))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            kept = f"; the bag keeps its first {self.counts.total()} messages" * bool(self.counts)
            cause = getattr(error, "strerror", error)
            raise ZooError(f"{self.folder}: cannot write the bag: {cause}{kept}") from None


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


class _Mcap:
    """The stream under MCAP's writer. Each batch overwrites the file's end and ends it anew."""

    SUFFIX = ".mcap"

    def __init__(self, path: Path) -> None:
        self._file = path.open("r+b", buffering=0)
        self._saved, self._unsaved = 0, bytearray()
        self._channels: dict[Topic, int] = {}
        self._schemas: dict[str, int] = {}
        self._writer = Writer(self, MOST_PENDING, CompressionType.LZ4)  # type: ignore[arg-type]
        self._writer.start("ros2", "zoo_ar")
        self.append([])

    def flush(self) -> None:
        """Only `_save` writes."""

    def write(self, data: bytes) -> int:
        self._unsaved += data
        return len(data)

    def tell(self) -> int:
        return self._saved + len(self._unsaved)

    def append(self, batch: list[Message]) -> None:
        for topic, time, data in batch:
            self._writer.add_message(self._channel(topic), time, data, time)
        self._writer.flush()
        self._save(MCAP_END)

    def finish(self) -> None:
        self._writer.finish()
        self._save(b"")
        self._file.close()

    def _channel(self, topic: Topic) -> int:
        if topic.kind not in self._schemas:
            known = topic.kind in types().fielddefs
            text = types().generate_msgdef(topic.kind, ros_version=2)[0] if known else ""
            key = self._writer.register_schema(topic.kind, "ros2msg" * known, text.encode())
            self._schemas[topic.kind] = key
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(
                topic.name, "cdr", self._schemas[topic.kind], {"offered_qos_profiles": _qos(topic)}
            )
        return self._channels[topic]

    def _save(self, end: bytes) -> None:
        descriptor, position, rest = self._file.fileno(), self._saved, self._unsaved + end
        try:
            while rest:
                written = os.pwrite(descriptor, rest, position)
                position, rest = position + written, rest[written:]
        except OSError:
            with self._file, suppress(OSError):
                self._file.truncate(self._saved + len(MCAP_END))
                os.pwrite(descriptor, MCAP_END, self._saved)
            raise
        self._saved, self._unsaved = self.tell(), bytearray()


class _Sqlite:
    SUFFIX = ".db3"

    def __init__(self, path: Path) -> None:
        self._base, self._keys = sqlite3.connect(path, check_same_thread=False), dict[Topic, int]()
        self._base.executescript(f"PRAGMA synchronous = OFF; {HUMBLE_TABLES}")

    def append(self, batch: list[Message]) -> None:
        with self._base as base:
            for topic, time, data in batch:
                if topic not in self._keys:
                    self._keys[topic] = len(self._keys) + 1
                    row = [self._keys[topic], *_topic_metadata(topic).values()]
                    base.execute("INSERT INTO topics VALUES (?, ?, ?, ?, ?)", row)
                base.execute(
                    "INSERT INTO messages VALUES (NULL, ?, ?, ?)", [self._keys[topic], time, data]
                )

    def finish(self) -> None:
        self._base.close()


def _topic_metadata(topic: Topic) -> dict[str, str]:
    return {
        "name": topic.name,
        "type": topic.kind,
        "serialization_format": "cdr",
        "offered_qos_profiles": _qos(topic),
    }


@cache
def _qos(topic: Topic) -> str:
    """Reliable, keeping the last ten, with no deadlines, in rmw's numbers."""
    never = {"sec": 9223372036, "nsec": 854775807}
    profile = {
        **{"history": 1, "depth": 10, "reliability": 1, "durability": 1 if topic.latched else 2},
        **{"deadline": never, "lifespan": never, "liveliness": 1},
        **{"liveliness_lease_duration": never, "avoid_ros_namespace_conventions": False},
    }
    return yaml.dump([profile], None, _Dumper, sort_keys=False).strip()
