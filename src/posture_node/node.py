"""posture_node: a fixed camera's images in, postures and those who are down out."""

from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from posture_node.settings import PostureSettings
from posture_node.subjects import Subject
from posture_node.watch import Watch
from zoo_ar.ros import topics
from zoo_ar.ros.animals import detections_message
from zoo_ar.ros.eyes import CameraWatch, NewestImage
from zoo_ar.ros.node import ZooNode
from zoo_ar.values import Animal


class PostureNode(ZooNode[PostureSettings]):
    def __init__(self) -> None:
        super().__init__("posture_node", PostureSettings)
        self._watch = Watch(self.settings)
        self._announced: set[int] = set()
        self._all = self.create_publisher(Detection2DArray, topics.POSTURES, 10)
        self._down = self.create_publisher(Detection2DArray, topics.DOWN, 10)
        self._lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
        self._left = NewestImage(self)

    def step(self) -> None:
        if not (newest := self._left.take()):
            return
        header, image = newest
        subjects = self._watch.update(self.time_of(header), image, self._lens.camera(image))
        down = [subject for subject in subjects if subject.down]
        self._all.publish(_message(subjects, header))
        self._down.publish(_message(down, header))
        self.count_frame(header)
        for subject in down:
            if subject.track_id not in self._announced:
                self.get_logger().warning(f"subject {subject.track_id} is down")
        self._announced -= {subject.track_id for subject in subjects}
        self._announced |= {subject.track_id for subject in down}


def _message(subjects: list[Subject], header: Header) -> Detection2DArray:
    """The posture is the class, where an animal's detection has its species."""
    found = [Animal(s.track_id, s.box, 1.0, s.posture, s.score) for s in subjects]
    return detections_message(found, header)
