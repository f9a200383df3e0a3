"""One storage file of each kind: its topics, its first time and its messages."""

import re
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from rosbags import rosbag1
from rosbags.interfaces import Connection

from zoo_ar.bags.messages import Message, Topic

DAMAGE = (
    *(McapError, sqlite3.Error, rosbag1.ReaderError, zstandard.ZstdError),
    *(struct.error, ValueError, KeyError, RuntimeError, OverflowError, MemoryError),
)
"""What the libraries raise over a broken file."""


class Mcap:
    """Read by its index or, if it was cut off before it got one, from the front."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._topics = path, dict[int, Topic]()
        self._reader = SeekingReader(stack.enter_context(path.open("rb")), validate_crcs=True)
        summary = None
        with suppress(*DAMAGE, OSError):
            summary = self._reader.get_summary()
        self._indexed = False
        self.counts: Counter[Topic] = Counter()
        self.start = 0
        if summary and summary.statistics and summary.chunk_indexes and summary.channels:
            self._indexed, self.start = True, summary.statistics.message_start_time
            for key, channel in summary.channels.items():
                topic = self._add(channel, summary.schemas.get(channel.schema_id))
                self.counts[topic] += summary.statistics.channel_message_counts.get(key, 0)
        else:
            for message in self._scan():
                self.start = min(self.start, message.time) if self.counts else message.time
                self.counts[message.topic] += 1

    def messages(self, names: Collection[str], start: int) -> Iterator[Message]:
        if self._indexed:
            for _, channel, record in self._reader.iter_messages(names, starting_at=start):
                yield Message(self._topics[channel.id], record.log_time, record.data)
        else:
            yield from (m for m in self._scan() if m.topic.name in names and m.time >= start)

    def _add(self, channel: records.Channel, schema: records.Schema | None) -> Topic:
        kind = re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", schema.name if schema else "")
        notes = channel.metadata
        latched = _latched(notes.get("offered_qos_profiles", "")) or notes.get("latching") == "1"
        self._topics[channel.id] = Topic(channel.topic, kind, latched, channel.message_encoding)
        return self._topics[channel.id]

    def _scan(self) -> Iterator[Message]:
        """Everything before the cut."""
        schemas = {}
        with self._path.open("rb") as file, suppress(*DAMAGE):
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    self._add(record, schemas.get(record.schema_id))
                elif isinstance(record, records.Message) and file.peek(1):  # Else it is cut.
                    yield Message(self._topics[record.channel_id], record.log_time, record.data)


class Sqlite:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        options = "immutable=1"
        logs = [path.with_name(path.name + end) for end in ("-wal", "-journal")]
        if logs := [log for log in logs if log.is_file() and log.stat().st_size]:
            # A killed recorder left its log. SQLite applies it by writing, so it gets a copy.
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for file in (path, *logs):
                shutil.copyfile(file, folder / file.name)
            path, options = folder / path.name, "mode=rw"
        self._base = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)
        stack.callback(self._base.close)
        self._topics = {
            key: Topic(name, kind, bool(rest) and _latched(rest[0] or ""), encoding)
            for key, name, kind, encoding, *rest in self._base.execute("SELECT * FROM topics")
        }
        self.counts = Counter(dict.fromkeys(self._topics.values(), 0))
        for key, count in self._base.execute("SELECT topic_id, count(*) FROM messages GROUP BY 1"):
            self.counts[self._topics[key]] += count
        self.start = self._base.execute("SELECT min(timestamp) FROM messages").fetchone()[0] or 0

    def messages(self, names: Collection[str], start: int) -> Iterator[Message]:
        keys = ",".join(str(int(key)) for key, t in self._topics.items() if t.name in names)
        for key, time, data in self._base.execute(
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({keys}) AND timestamp >= ? ORDER BY timestamp, id",
            [start],
        ):
            yield Message(self._topics[key], time, data)


class Ros1:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._reader = stack.enter_context(rosbag1.Reader(path))
        self.counts: Counter[Topic] = Counter()
        for connection in self._reader.connections:
            self.counts[self._topic(connection)] += connection.msgcount
        self.start = self._reader.start_time

    def messages(self, names: Collection[str], start: int) -> Iterator[Message]:
        wanted = [c for c in self._reader.connections if c.topic in names]
        for connection, time, data in self._reader.messages(wanted, start) if wanted else ():
            yield Message(self._topic(connection), time, data)

    @staticmethod
    def _topic(connection: Connection) -> Topic:
        latched = bool(getattr(connection.ext, "latching", 0))
        return Topic(connection.topic, connection.msgtype, latched, "ros1")


def _latched(offered: str) -> bool:
    """Whether every publisher was transient local. Metadata before version 9 has numbers."""
    durabilities = set(re.findall(r"durability: *(\w+)", offered))
    return bool(durabilities) and durabilities <= {"1", "transient_local"}
