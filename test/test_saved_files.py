"""Tables and YAML as people save them give the clean file's result, or name the cause."""

import re
import unicodedata

import pytest

from overlay_node.guide import Guide
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.values import Animal
from zoo_tools.clips import Segment, read_segments
from zoo_tools.evaluation.tracks import read_tracks
from zoo_tools.train.appearance import read_postures
from zoo_tools.train.layouts import find_photos

LABELS = """\
clip,scene,species,start_s,end_s,action,direction
zèbre 1.mp4,plain,red_panda,0.5,11.25,walking,left
b.mp4,plain,zebra,3,35,resting,
"""
TRUTH = """\
frame,image,track_id,x,y,width,height,species,action,direction
0,zèbre 1.jpg,7,10.5,20,30,40,red_panda,walking,left
"""
MOT = "1,7,11.5,21,30,40,1,-1,-1\n"


def header(change):
    return lambda text: re.sub("^.*", lambda line: change(line[0]), text, count=1)


def swap(old, new):
    return lambda text: text.replace(old, new)


ANY_TABLE = {
    "clean": str,
    "BOM": lambda text: "\ufeff" + text,
    "Windows lines": swap("\n", "\r\n"),
    "old Mac lines": swap("\n", "\r"),
    "semicolons": swap(",", ";"),
    "tabs": swap(",", "\t"),
    "decimal commas": lambda text: re.sub(r"\.(?=\d)", ",", text.replace(",", ";")),
    "spaces": swap(",", " , "),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n,,,\n"),
    "quotes": lambda text: re.sub("[^,\n]+", r'"\g<0>"', text),
    "last separator": swap("\n", ",\n"),
}
WITH_HEADER = ANY_TABLE | {
    "title": lambda text: "Action labels, by frame; May\n\n" + text,
    "Excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "header in words": header(lambda line: line.title().replace("_S", " (s)").replace("_", " ")),
    "letter case": swap("red_panda", "Red Panda"),
    "capitals": swap("walking,left", "WALKING,Left"),
    "accents apart": lambda text: unicodedata.normalize("NFD", text),
    "notes in Latin-1": lambda text: text.replace("\n", ",caf\udce9\n"),
    "other order": lambda text: "\n".join(",".join(n.split(",")[::-1]) for n in text.split("\n")),
}


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode(errors="surrogateescape"))
    return path


@pytest.mark.parametrize("change", WITH_HEADER.values(), ids=WITH_HEADER)
def test_labels_and_truth(tmp_path, change):
    save(tmp_path / "labels.csv", change(LABELS))
    first = save(tmp_path / unicodedata.normalize("NFD", "zèbre 1.mp4"), "")
    assert read_segments(tmp_path) == {
        first: [Segment(first, "plain", "red_panda", 0.5, 11.25, "walking", "left")],
        tmp_path / "b.mp4": [Segment(tmp_path / "b.mp4", "plain", "zebra", 3, 35, "resting", "")],
    }
    truth = read_tracks(save(tmp_path / "truth.csv", change(TRUTH)))
    animal = Animal(7, (10.5, 20, 40.5, 60), 1, "red_panda", 1, "walking", "left", 1)
    assert (truth.frames, truth.images) == ({0: [animal]}, {0: "zèbre 1.jpg"})


@pytest.mark.parametrize("change", [*ANY_TABLE.values(), swap(",", "  ")], ids=[*ANY_TABLE, "gaps"])
def test_mot(tmp_path, change):
    ((animal,),) = read_tracks(save(tmp_path / "gt.txt", change(MOT))).frames.values()
    assert (animal.track_id, animal.box) == (7, (10.5, 20, 40.5, 60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LABELS.replace("species", "speceis"), "column 'speceis'; did you mean 'species'"),
        (LABELS.replace("scene", "place"), "there is no column 'scene'"),
        (LABELS.replace("direction", "direction,Action"), "'action' is there twice"),
        (LABELS.replace("left", "lfet"), "line 2: unknown direction 'lfet'; did you mean 'left'"),
        (LABELS.replace(",35,", ",0:35,"), "line 3: end_s must be a plain number, not '0:35'"),
        (LABELS.replace(",35,", ",nan,"), "line 3: end_s must be a plain number"),
        (LABELS.replace(",35,", ",2,"), "line 3: start_s must be 0 or more, and end_s later"),
        (LABELS.replace(",35,", ',"1,235",'), "line 3: end_s is '1,235'"),
        (LABELS.replace(",", ";").replace("11.25", "11,25"), "line 2: .* both '.' and ','"),
        (LABELS.replace("0.5", "0,5"), "line 2: more cells than columns"),
        (LABELS.replace("left", '"left'), "a quote .* is not closed"),
        (LABELS.encode("cp1252"), "line 2: not UTF-8"),
        (LABELS.encode("utf-16"), "not UTF-8"),
        (LABELS.splitlines()[0], "no rows"),
    ],
    ids=lambda value: value if len(value) < 49 else "",
)
def test_faulty_labels_are_named(tmp_path, text, cause):
    save(tmp_path / "labels.csv", text)
    with pytest.raises(ZooError, match=cause):
        read_segments(tmp_path)


def test_a_misspelt_action_is_pointed_out_and_a_scene_has_one_spelling(tmp_path, capsys):
    save(tmp_path / "labels.csv", LABELS.replace("resting", "restng").replace("plain,z", "Plain,z"))
    assert {s.scene for clip in read_segments(tmp_path).values() for s in clip} == {"plain"}
    assert re.search("line 3: 'restng' .* did you mean 'resting'", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TRUTH.replace("track_id", "trackid"), "did you mean 'track_id'"),
        (TRUTH.replace("\n0,", "\n0.5,"), "frame must be a whole number"),
        (TRUTH.replace("width", "w"), "no column 'width'"),
        (TRUTH.replace(",30,", ",-30,"), "negative size"),
        (TRUTH + "0,b.jpg,8,1,1,5,5,,,", "line 3: frame 0 is zèbre 1.jpg already"),
        ("0" + MOT[1:], "MOT counts frames from 1"),
        (MOT * 2, "line 2: this frame has that id already"),
    ],
)
def test_faulty_truth_is_named(tmp_path, text, cause):
    with pytest.raises(ZooError, match=cause):
        read_tracks(save(tmp_path / "truth.csv", text))


def test_postures_may_be_left_empty_and_have_windows_paths(tmp_path):
    text = "photo,posture\n.\\species\\a.jpg,Resting\nb.jpg,\n"
    save(tmp_path / "postures.csv", text)
    assert read_postures(tmp_path) == {"species/a.jpg": "resting", "b.jpg": ""}
    save(tmp_path / "postures.csv", text + "c.jpg,fedding")
    with pytest.raises(ZooError, match=r"postures\.csv, line 4: .* did you mean 'feeding'"):
        read_postures(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_from_any_editor(tmp_path, encoding):
    text = "---\r\na: &shared {name: Zèbre}  # note\r\n\r\nb: {<<: *shared, size: 2}"
    content = read_yaml(save(tmp_path / "a.yaml", text.encode(encoding)))
    assert content == {"a": {"name": "Zèbre"}, "b": {"name": "Zèbre", "size": 2}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("words:\n  left: a\nwords:\n  right: b", "line 3 repeats 'words'"),
        ("words:\n\tleft: a", r"line 2: .*\\t"),
        ("format:\xa01\nwords:\n  left: a", "no-break spaces"),
        ("words: {left: à gauche}".encode("cp1252"), "UTF-8"),
        ("format: !!python/object/apply:os.getpid []", "not valid YAML at line 1"),
        ("Words: {}", "did you mean 'words'"),
        ("words: {away: off}", "away must be text; put it in quotes"),
        ("species: {zebbra: {name: Zèbre}}", "did you mean 'zebra'"),
        ("species: {zebra: {fact: []}}", "did you mean 'facts'"),
    ],
)
def test_faulty_yaml_is_named_in_one_line(tmp_path, text, cause):
    with pytest.raises(ZooError, match=rf"\A.*a\.yaml: .*{cause}.*\Z"):
        Guide(str(save(tmp_path / "a.yaml", text)))


def test_a_guide_may_leave_words_out_and_add_species(tmp_path):
    text = "format: '1'\nwords:\n  left:\nspecies:\n  Sun Bear: {name: Ours dore\u0301}"
    animal = Animal(1, (0, 0, 1, 1), 1, "sun_bear", action="walking", direction="left")
    label = Guide(str(save(tmp_path / "a.yaml", text))).label(animal)
    assert label == "Ours doré · walking left"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("names: [zebra, trough]\nnot_animal: [trough]", "did you mean 'not_animals'"),
        ("train: images/train\nNames: [zebra, trough]", "did you mean 'names'"),
        ("names: [zebra, trough]\nnot_animals: trough", "must be lists"),
        ("names: [zebra, trough]\nnot_animals: [trogh]", "did you mean 'trough'"),
        ("names: [zebra]", "names no class 1"),
    ],
)
def test_a_slip_in_data_yaml_is_named(tmp_path, text, cause):
    save(tmp_path / "images/train/a.jpg", "")
    save(tmp_path / "labels/train/a.txt", "1 0.5 0.5 0.2 0.2")
    save(tmp_path / "._data.yaml", b"\0\5")
    save(tmp_path / "data.YAML", text)
    with pytest.raises(ZooError, match=cause):
        find_photos(tmp_path, "train")
