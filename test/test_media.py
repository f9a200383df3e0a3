"""Videos and photos as phones and cameras save them. media/make.sh writes the videos."""

import os
import resource
import shutil
import struct
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Animal, Frame
from zoo_ar.video import Footage, VideoWriter
from zoo_tools.annotate import Annotator
from zoo_tools.inputs import open_input
from zoo_tools.pipeline import Pipeline

MEDIA = Path(__file__).parent / "media"
PICTURE = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((16, 16, 1)))
PICTURE = PICTURE.astype(np.uint8)
GREY = PICTURE[..., 0]
ACROSS = PICTURE.swapaxes(0, 1)
STORED = {
    **{1: PICTURE, 2: PICTURE[:, ::-1], 3: PICTURE[::-1, ::-1], 4: PICTURE[::-1]},
    **{5: ACROSS, 6: ACROSS[::-1], 7: ACROSS[::-1, ::-1], 8: ACROSS[:, ::-1]},
}
FILE_SIZE = resource.RLIMIT_FSIZE


def red_corner(image):
    corners = {"top left": (3, 3), "top right": (3, -3), "bottom left": (-3, 3)}
    (name,) = (n for n, at in (corners | {"bottom right": (-3, -3)}).items() if image[at][2] > 128)
    return name


@pytest.mark.parametrize(
    ("name", "count", "size", "corner"),
    [
        ("hevc.mov", 20, (96, 64), "top left"),
        ("hevc_10_bits.mov", 20, (96, 64), "top left"),
        ("turned_90.mov", 20, (64, 96), "bottom left"),
        ("turned_180.mov", 20, (96, 64), "bottom right"),
        ("turned_270.mov", 20, (64, 96), "top right"),
        ("odd_size.webm", 20, (97, 63), "top left"),
        ("one_frame.mp4", 1, (96, 64), "top left"),
        ("late_start.ts", 20, (96, 64), "top left"),
    ],
)
def test_a_video_is_read_as_a_player_shows_it(name, count, size, corner):
    frames = list(Footage(MEDIA / name))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(count) / 10)
    assert {(f.left.shape[1::-1], red_corner(f.left)) for f in frames} == {(size, corner)}


@pytest.mark.parametrize("name", ["variable_rate.mp4", "variable_rate.mkv"])
def test_each_frame_keeps_its_own_time(name):
    times = [frame.time for frame in Footage(MEDIA / name)]
    assert len(times) == 13 and all(np.diff(times) > 0)
    assert times[8:] == pytest.approx([0.8, 0.9, 1.2, 1.5, 1.8])


@pytest.mark.parametrize("name", ["zoo é 動物.MOV", "100%d.mov", "http:x.mov", b"caf\xe9.mov"])
def test_any_name_is_read_and_written(tmp_path, name):
    source = Path(shutil.copy(MEDIA / "hevc.mov", tmp_path / os.fsdecode(name)))
    target = source.with_suffix("") / source.name
    with closing(VideoWriter(target, (96, 64), 10)) as video:
        for frame in Footage(source):
            video.write(frame.time, frame.left)
    assert len(list(Footage(target))) == 20


def test_a_cut_off_video_gives_what_it_has_or_says_why_not(tmp_path):
    path = tmp_path / "cut.mp4"
    path.write_bytes((MEDIA / "index_first.mp4").read_bytes()[:-1000])
    assert 5 < len(list(Footage(path))) < 20
    for length, cause in [(500, "cut off before the index"), (0, "the file is empty")]:
        path.write_bytes((MEDIA / "hevc.mov").read_bytes()[:length])
        with pytest.raises(ZooError, match=cause):
            Footage(path)


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_photo_stands_as_its_exif_says(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    photo = Image.fromarray(np.ascontiguousarray(STORED[orientation][..., ::-1]))
    best = {} if suffix == ".tif" else {"quality": 100, "subsampling": 0, "lossless": True}
    photo.save(path, exif=exif.tobytes(), **best)
    (frame,) = Footage(path)
    assert cv2.absdiff(frame.left, PICTURE).max() <= 3


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_odd_or_damaged_exif_spoils_no_photo(tmp_path, suffix):
    turned = struct.pack("<HHII", 0x0112, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    odd = b"II*\0\x08\0\0\0\2\0" + turned + resolution_as_text + bytes(4)
    for exif, shape in ((odd, (48, 32, 3)), (b"junk" * 4, (32, 48, 3))):
        Image.fromarray(PICTURE).save(tmp_path / f"a{suffix}", exif=b"Exif\0\0" + exif)
        assert read_image(tmp_path / f"a{suffix}").shape == shape


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        (GREY, np.dstack([GREY] * 3)),
        (GREY * np.uint16(257), np.dstack([GREY] * 3)),
        (PICTURE * np.uint16(257), PICTURE),
        (np.dstack([PICTURE, np.full_like(GREY, 255)]), PICTURE),
        (np.dstack([PICTURE, (GREY > 99) * np.uint8(255)]), PICTURE * (GREY > 99)[..., None]),
    ],
    ids=["grey", "16-bit grey", "16 bits", "opaque", "cut out"],
)
def test_any_depth_and_channels_become_bgr(tmp_path, suffix, stored, seen):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), stored)
    image = read_image(tmp_path / f"a{suffix}")
    assert image.dtype == np.uint8 and np.array_equal(image, seen)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_cut_off_photo_is_named_once(tmp_path, suffix, capfd):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    (tmp_path / "a.jpg").write_bytes(cv2.imencode(suffix, noise)[1].tobytes()[:2000])
    with pytest.raises(ZooError, match=r"a\.jpg: not a readable image: it is cut off"):
        read_image(tmp_path / "a.jpg")
    assert capfd.readouterr() == ("", "")


def test_a_folder_is_read_in_natural_order_past_stray_files(tmp_path):
    for stray in ("._frame1.jpg", ".DS_Store", "Thumbs.db", "frame2.JPG.xmp", "IMG_1.HEIC"):
        (tmp_path / stray).touch()
    (tmp_path / "old.jpg").mkdir()
    with pytest.raises(ZooError, match=r"holds no images \(.*\.jpg"):
        list_images(tmp_path)
    names = ["frame1.png", "frame2.JPG", "Frame10.jpeg", "frame 動物.jpg"]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == [names[3], *names[:3]]


def test_the_pipeline_takes_frames_of_any_shape(tmp_path):
    for index, size in enumerate([(2, 1), (3, 2), (97, 63), (2001, 1), (5, 999)]):
        for copy in "ab":
            cv2.imwrite(str(tmp_path / f"{index}{copy}.png"), cv2.resize(PICTURE, size))
    results = open_input(tmp_path).run(Pipeline(Cascade(CascadeSettings())))
    assert [animals for _, animals in results] == [[]] * 10


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_video_appears_only_once_it_is_whole(tmp_path):
    VideoWriter(tmp_path / "no frames.mp4", (48, 32), 10).close()
    with closing(VideoWriter(tmp_path / "a.mp4", (48, 32), 10)) as video:
        video.write(0, PICTURE)
        assert not (tmp_path / "a.mp4").exists()
    assert list(tmp_path.iterdir()) == [tmp_path / "a.mp4"]


@pytest.mark.parametrize("fps", [0.25, 29.971, 89.987, 119.937, 999.873])
def test_a_video_is_written_at_any_rate(tmp_path, fps):
    with closing(VideoWriter(tmp_path / "a.mp4", (48, 32), fps)) as video:
        for index in range(5):
            video.write(index / fps, PICTURE)
    written = Footage(tmp_path / "a.mp4")
    assert (written.count, written.fps) == (5, pytest.approx(fps, rel=1e-3))


def test_labels_are_painted_on_frames_of_any_size_and_leave_them_as_they_were(tmp_path):
    frames = [np.full(shape, 100, np.uint8) for shape in ((120, 160, 3), (960, 640, 3))]
    with closing(Annotator(tmp_path / "a.mp4", 10)) as annotator:
        for index, image in enumerate(frames):
            box = np.tile(image.shape[1::-1], 2) * [0.25, 0.5, 0.75, 0.75]
            annotator.add(Frame(index / 10, image), [Animal(1, tuple(box), 0.9, "zebra")])
    wide, tall = (frame.left for frame in Footage(tmp_path / "a.mp4"))
    for image, left in ((wide, 160), (tall, 80)):
        assert image[300, left : left + 2, 2].min() > 170 > image[300, left + 5, 2]
        label = image[215:235, left + 3 : left + 50, 2]
        assert label.min() < 50 and label.max() > 170
    assert tall[:, 330:].max() < 10 and all((image == 100).all() for image in frames)


def test_footage_too_large_for_mpeg_4_is_shrunk_to_be_annotated(tmp_path):
    with pytest.raises(ZooError, match="8192×32 is past the limit of 8190 pixels a side"):
        VideoWriter(tmp_path / "a.mp4", (8192, 32), 10)
    with closing(Annotator(tmp_path / "a.mp4", 10)) as annotator:
        annotator.add(Frame(0, cv2.resize(PICTURE, (16380, 64))), [])
    (frame,) = Footage(tmp_path / "a.mp4")
    assert frame.left.shape == (32, 8190, 3)


def test_a_folder_of_videos_says_how_to_give_them(tmp_path):
    shutil.copy(MEDIA / "hevc.mov", tmp_path)
    with pytest.raises(ZooError, match=r"holds no images .* give .*/\*$"):
        open_input(tmp_path)


def test_a_video_that_does_not_fit_on_the_disk_is_an_error(tmp_path):
    video, limits = VideoWriter(tmp_path / "a.mp4", (48, 32), 10), resource.getrlimit(FILE_SIZE)
    for index in range(20):
        video.write(index / 10, np.roll(PICTURE, index * 5))
    resource.setrlimit(FILE_SIZE, (1000, limits[1]))
    try:
        with pytest.raises(ZooError, match="is the disk full"):
            video.close()
    finally:
        resource.setrlimit(FILE_SIZE, limits)
    assert not any(tmp_path.iterdir())
