import csv
import json
import shutil
import subprocess
import tracemalloc
from contextlib import closing
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pytest

from zoo_ar.values import Animal, Frame
from zoo_tools.inputs import SourceFrame
from zoo_tools.report import page
from zoo_tools.report.behaviour import Behaviour
from zoo_tools.report.exports import coco_export, mot_export
from zoo_tools.report.tables import Bout, Budget, detection_table, read_rows, write_rows

FPS = 10
IMAGE = np.zeros((120, 160, 3), np.uint8)
IMAGE[:, :80], IMAGE[:, 80:] = (0, 0, 255), (255, 0, 0)
RED, BLUE = (20.0, 40.0, 50.0, 70.0), (110.0, 40.0, 140.0, 70.0)
MARKUP = '"><b><img src=x onerror=alert(1)></style>{{7*7}}'
LETTERS = {"s": "standing", "w": "walking", "r": "running", "?": "", "=": "=1+1", "<": MARKUP}

# The page has no scripts and allows none, so another page frames it and reports what is shown.
PROBE = """<iframe src="report.html" style="width:%dpx;height:3000px;border:0"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = (what, root = page) => [...root.querySelectorAll(what)];
  const cells = what => all(what).map(row => all("th,td", row).map(cell => cell.innerText));
  const colour = image => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.drawImage(image, 90, 70, 8, 8, 0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  const marks = lane => all("i", lane).map(mark => [
    mark.title, mark.offsetLeft / lane.offsetWidth, mark.offsetWidth / lane.offsetWidth,
    frames[0].getComputedStyle(mark).backgroundColor]);
  document.querySelector("pre").textContent = encodeURIComponent(JSON.stringify({
    title: page.title, text: page.body.innerText, tags: all("*").map(tag => tag.localName),
    links: all("[src],[href]").map(t => (t.getAttribute("src") || t.getAttribute("href"))),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    thumbnails: all("img").map(colour), lanes: all(".lane").map(marks),
    budgets: cells("#budgets thead tr, #by-animal tr"), transitions: cells("#transitions tr"),
  }));
};</script>"""


def film(*animals):
    """Each animal is a species, a box and a letter for each frame; a space means out of view."""
    for index in range(max(len(script) for _, _, script in animals)):
        seen = [
            Animal(number, box, 0.9, species, 0.8, LETTERS[script[index]])
            for number, (species, box, script) in enumerate(animals, 1)
            if script[index : index + 1].strip()
        ]
        source = {"number": index, "camera": None, "right_camera": None, "stamp": 0}
        yield SourceFrame(index / FPS, IMAGE, **source), seen


def watch(results):
    behaviour = Behaviour(FPS)
    for frame, animals in results:
        behaviour.add(frame, animals)
    behaviour.finish()
    return closing(behaviour)


def in_browser(folder, results, title="walk", width=1100, stills=False):
    browser = shutil.which("chromium-headless-shell") or pytest.skip("needs headless Chromium")
    with watch(results) as behaviour:
        page.write_page(folder / "report.html", behaviour, title, {"Input": title}, stills)
    (folder / "probe.html").write_text(PROBE % width)
    options = ["--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, *options, f"--user-data-dir={folder / 'profile'}", folder / "probe.html"]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(unquote(dom.split("<pre>")[1].split("</pre>")[0]))


def rounded(rows):
    return [tuple(round(v, 3) if isinstance(v, float) else v for v in row) for row in rows]


def test_bouts_end_with_the_action_or_the_sighting():
    with watch(film(("zebra", RED, "??wwwss  sss"), ("lion", BLUE, "   rr?w"))) as behaviour:
        assert rounded(behaviour.bouts()) == [
            (1, "zebra", "walking", 0.2, 0.5, 0.3),
            (1, "zebra", "standing", 0.5, 0.7, 0.2),
            (1, "zebra", "standing", 0.9, 1.2, 0.3),
            (2, "lion", "running", 0.3, 0.5, 0.2),
            (2, "lion", "walking", 0.6, 0.7, 0.1),
        ]
        assert rounded(behaviour.budgets())[:3] == [
            (1, "zebra", "standing", 0.5, 0.5, 2),
            (1, "zebra", "walking", 0.3, 0.3, 1),
            (1, "zebra", "", 0.2, 0.2, 0),
        ]


def test_transitions_pass_over_unknown_actions_but_not_over_absence():
    with watch(film(("zebra", RED, "w?wsw?s r"))) as behaviour:
        assert behaviour.transitions() == {
            "zebra": {("walking", "standing"): 2, ("standing", "walking"): 1}
        }


def test_dropped_frames_count_as_time_but_a_break_in_the_recording_does_not():
    walker = [Animal(1, RED, 0.9, action="walking")]
    with watch((Frame(time, IMAGE), walker) for time in (0.0, 0.1, 0.5, 60.0, 60.1)) as behaviour:
        assert rounded(bout[3:] for bout in behaviour.bouts()) == [(0, 0.6, 0.6), (60, 60.2, 0.2)]


def test_an_animal_has_the_species_that_it_was_given_most():
    names = ["animal", "horse", "horse", "zebra", "zebra", None, "zebra", "horse", "zebra"]
    seen = [[Animal(7, RED, 0.9, name, action="walking")] if name else [] for name in names]
    with watch((Frame(n / FPS, IMAGE), animals) for n, animals in enumerate(seen)) as behaviour:
        assert {bout.species for bout in behaviour.bouts()} == {"zebra"}


def test_names_stay_text_in_every_table_and_come_back_as_they_were(tmp_path):
    results = list(film(("@SUM(A1)", RED, "=="), ("'-a,\n\"b", BLUE, "<<")))
    with detection_table(tmp_path / "detections.csv") as table:
        for frame, animals in results:
            table.add(replace(frame, name="+1.png"), animals)
    with watch(results) as behaviour:
        write_rows(tmp_path / "bouts.csv", Bout, behaviour.bouts())
        write_rows(tmp_path / "budget.csv", Budget, behaviour.budgets())
    for path in tmp_path.iterdir():
        with path.open(newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert {"'=1+1", "'@SUM(A1)", MARKUP} < set(cells)
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert read_rows(tmp_path / "bouts.csv", Bout) == [
        (1, "@SUM(A1)", "=1+1", 0, 0.2, 0.2),
        (2, "'-a,\n\"b", MARKUP, 0, 0.2, 0.2),
    ]


def test_the_exports_are_read_by_the_formats_own_tools(tmp_path):
    import motmetrics
    from pycocotools.coco import COCO

    with (
        mot_export(tmp_path / "mot.txt") as mot,
        coco_export(tmp_path / "coco.json", ["animal", "zebra"]) as coco,
    ):
        for frame, animals in film(("zebra", RED, " ww"), (MARKUP, BLUE, "  =")):
            mot.add(frame, animals)
            coco.add(frame, animals)
    boxes = motmetrics.io.loadtxt(str(tmp_path / "mot.txt"))
    assert list(boxes.index) == [(2, 1), (3, 1), (3, 2)]
    assert list(boxes.loc[3, 2][["X", "Y", "Width", "Height"]]) == [110, 40, 30, 30]
    data = COCO(str(tmp_path / "coco.json"))
    assert [len(data.getAnnIds(imgIds=image)) for image in data.getImgIds()] == [0, 1, 2]
    last = data.anns[3]
    assert (last["bbox"], last["attributes"]["action"]) == ([110, 40, 30, 30], "=1+1")
    assert [data.cats[n]["name"] for n in (2, last["category_id"])] == ["zebra", MARKUP]


def test_a_browser_shows_timelines_budgets_transitions_and_thumbnails(tmp_path):
    zebra, lion = ("zebra", RED, "w" * 10 + "s" * 20 + "w" * 10), ("lion", BLUE, " " * 20 + "r" * 8)
    shown = in_browser(tmp_path, film(zebra, lion))
    (walk, stand, again), (run,) = shown["lanes"]
    assert (stand[0], run[0]) == ("standing, 0:01 to 0:03", "running, 0:02 to 0:02.8")
    assert stand[1:3] + run[1:3] == pytest.approx([0.25, 0.5, 0.5, 0.2], abs=0.005)
    assert walk[3] == again[3]
    assert len({walk[3], stand[3], run[3]}) == 3
    assert shown["budgets"] == [
        ["Species", "In view", "", "standing", "walking", "running"],
        ["zebra 1", "0:04", "", "50.0%", "50.0%", "–"],
        ["lion 2", "0:00.8", "", "–", "–", "100.0%"],
    ]
    assert shown["transitions"][1:] == [["standing", "", "1 (100%)"], ["walking", "1 (100%)", ""]]
    assert np.allclose(shown["thumbnails"], [(255, 0, 0), (0, 0, 255)], atol=8)
    assert all(link.startswith(("data:", "#")) for link in shown["links"])


@pytest.mark.parametrize("stills", [False, True])
def test_names_stay_text_in_a_browser_even_on_a_phone(tmp_path, stills):
    results = [
        (Frame(frame.time, IMAGE, name=MARKUP), animals)
        for frame, animals in film((MARKUP, RED, "<<==w"), ("=1+1", BLUE, "ww"))
    ]
    shown = in_browser(tmp_path, results, f"</title>{MARKUP}", 360, stills)
    assert shown["title"].startswith(f"</title>{MARKUP}")
    assert f"{MARKUP} 1" in shown["text"] and "=1+1 2" in shown["text"]
    assert not {"b", "script"} & set(shown["tags"])
    assert (shown["tags"].count("img"), shown["overflow"]) == (2, 0)
    assert stills or shown["lanes"][0][0][0].startswith(MARKUP)


def test_unnamed_animals_come_last_and_are_explained(tmp_path):
    unnamed = ("animal", RED, "wwss")
    shown = in_browser(tmp_path, film(unnamed, unnamed, ("zebra", BLUE, "wwww")))
    assert "3 animals: zebra (1), unnamed (2)." in shown["text"]
    assert "can be wrong. “Unnamed” was given no species, and may be no animal" in shown["text"]
    assert shown["transitions"][1:] == [["walking", "2 (100%)", ""]]


def test_a_recording_with_no_animals_says_so(tmp_path):
    assert "No animals were found" in in_browser(tmp_path, film(("zebra", RED, "   ")))["text"]


def test_memory_and_the_page_stay_bounded_as_animals_and_bouts_add_up(tmp_path):
    def crowd(frames):
        for index in range(frames):
            action = "walking" if index % 5 else "standing"
            resident, visitor = Animal(1, RED, 0.9, action=action), Animal(2 + index // 5, BLUE, 1)
            yield Frame(index / FPS, IMAGE), [resident, visitor]

    peaks, sizes = [], []
    for frames in (1200, 4800):
        tracemalloc.start()
        with watch(crowd(frames)) as behaviour:
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
            page.write_page(tmp_path / "report.html", behaviour, "crowd", {}, False)
            assert sum(1 for _ in behaviour.bouts()) == frames * 2 // 5
        sizes.append((tmp_path / "report.html").stat().st_size)
    text = (tmp_path / "report.html").read_text()
    assert peaks[1] < 1.1 * peaks[0] and sizes[1] < 1.1 * sizes[0]
    assert f"Only {page.MOST_ANIMALS} of the animals" in text and "961 animals" in text
    assert 'title="mostly walking, 0:00 to 8:00"' in text
