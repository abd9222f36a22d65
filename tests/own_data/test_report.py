"""Names, the report and exports, as an analyst gets them."""

import html as markup
import json
import re
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from graphclust import Dataset, Graph, create_model, describe, load_dataset
from graphclust.describing.members import typical_members
from graphclust.describing.traits import traits
from graphclust.errors import InputError
from graphclust.report.clusters.profile import cluster_map, confusion
from tests.planted.relations import TWO_SIDED

MARKUP = "<img src=x onerror=document.title='ran'></title></script><script>document.title='ran'</script>$\\x{$"
RUN = ("model=auto", "dataset=files", "dataset.features=people.csv", "n_clusters=3")
EXAMPLES = Path(__file__).parents[2] / "docs/examples"
# Searches the page in a frame as wide as a phone, and reports what it sees.
PROBE = """<iframe src="report.html" style="width: 340px; height: 700px; border: 0"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, box = page.getElementById("query"), broken = [];
  box.value = "ZOE"; box.dispatchEvent(new Event("input"));
  for (const walk = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), range = new Range(); walk.nextNode();)
    for (const word of walk.currentNode.data.matchAll(/[a-z]{2,}/gi)) {
      range.setStart(walk.currentNode, word.index); range.setEnd(walk.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  document.querySelector("pre").textContent = JSON.stringify({title: page.title, images: page.images.length, broken,
    found: page.getElementById("found").innerText, width: page.documentElement.scrollWidth});
}</script>"""


def written(name):
    return max(Path("results").rglob(name), key=lambda file: file.stat().st_mtime_ns)


@pytest.fixture
def page(command, people):
    people = people.assign(name=people.id + MARKUP[:74], label=people.city + MARKUP, **{MARKUP: people.city})
    people.loc[1, ["name", "share"]] = "Zoë " + "Wolfeschlegelsteinhausen" * 3, 1e-3
    people.to_csv("people.csv", index=False)
    command("model=agcn", "model.epochs=3", "model.pretrain_epochs=3", *RUN[1:])
    command("report", "output=out")
    return Path("out/report.html").resolve()


def test_the_report_opens_with_sentences_and_keeps_text_as_text(page):
    html = page.read_text(encoding="utf-8")
    for plot in ("map", "sizes", "links", "confusion", "training", "fusion"):
        assert f'id="{plot}"' in html
        assert page.with_name(f"{plot}.png").read_bytes().startswith(b"\x89PNG")
    text = re.sub("<.*?>", "", html)
    parts = [
        "90 items fall into 3 groups",
        "very clear",
        "very stable",
        "city=Paris",
        "Coarser and finer",
        "Modularity",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert "bio=plays chess" in text and "bio=chess" not in text
    assert re.search(r"Itemclusterscore\s+Zoë", text)
    assert html.count("<script") == 2 and "&lt;script&gt;" in html
    assert not re.search(r'(src|href)="(?!data:|#)', html)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_on_a_phone(page):
    page.with_name("probe.html").write_text(PROBE, encoding="utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={page.parent}/profile", *offline]
    browser += ["--allow-file-access-from-files", "--dump-dom", page.with_name("probe.html").as_uri()]
    dom = subprocess.run(browser, capture_output=True, timeout=60, check=True).stdout.decode()
    seen = json.loads(markup.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
    assert (seen["title"], seen["images"], seen["broken"]) == ("3 clusters: agcn on people", 5, [])
    assert re.fullmatch(r"Zoë \w+ \(p01\) is in \d: .*trails.*", seen["found"]) and seen["width"] <= 340


def test_a_k_that_was_weighed_against_others_is_shown_with_its_evidence(command):
    assert "stability" in command("model=diffusion", "dataset=synthetic", "dataset.degree=3", "n_clusters=auto")
    command("report", "output=out", "seeds=0")
    html = Path("out/report.html").read_text(encoding="utf-8")
    assert 'id="k_evidence"' in html and "was not measured" in html


def test_what_is_said_of_clusters(read):
    labels = np.array([0, 0, 0, 2, 2, 2])
    dataset = read(features="id,age,city\na,10,Oslo\nb,20,Oslo\nc,30,Oslo\nd,70,Rome\ne,80,Rome\nf,90,Oslo\n")
    first, empty, last = ([(t.name, t.inside, t.outside) for t in found] for found in traits(dataset, labels, str))
    assert (first[0], empty, last[1]) == (("age low", "20", "80"), [], ("city=Rome", "67%", "0%"))
    assert typical_members(dataset, dataset.data.features[:, :1], labels)[2][""][0] == 4
    twins = Dataset("", dataset.data, item_names=np.array(["Ann", "ANN", "Bo", "Cy", "Cy", "Cy"]))
    assert [len(members.get("", ())) for members in typical_members(twins, np.eye(6), labels)] == [2, 0, 1]
    assert confusion(np.array([5, 5, -1, 5, 7, 7]), labels, 3)[1].tolist() == [[2, 0, 1], [0, 0, 2]]
    assert np.isfinite(cluster_map(np.ones((6, 1)), labels)[1]).all()


def test_names_come_from_what_sets_a_cluster_apart(command, people):
    people.to_csv("people.csv", index=False)
    printed, clusters = command(*RUN), pd.read_csv(written("clusters.csv"))
    cities = people.groupby(pd.read_csv(written("assignments.csv")).cluster).city.first()
    assert all(city in name and name in printed for city, name in zip(cities, clusters.name, strict=True))
    model = create_model("kmeans", n_clusters=3, random_state=0).fit(people)
    assert describe(model, people).name.is_unique
    with pytest.raises(InputError, match="in the same order"):
        describe(model, people[::-1])


def test_links_alone_are_named_by_their_best_connected_members_and_groups_by_their_names():
    stars = nx.union(*(nx.relabel_nodes(nx.wheel_graph(9), lambda n, hub=hub: hub + "x" * n) for hub in ("Ann", "Bo")))
    table = describe(create_model("auto", n_clusters=2).fit(stars), stars)
    assert {name.partition(",")[0] for name in table.name} == {"around Ann", "around Bo"}
    assert all(len(set(members.split("; "))) == 6 for members in table.members)

    shops = pd.read_csv(EXAMPLES / "shops.csv")
    codes = dict(zip(shops.shop, [f"s{n}" for n in shops.index], strict=True))
    orders = pd.read_csv(EXAMPLES / "orders.csv").replace(codes)[["user", "shop"]]
    attributes = {"shop": pd.DataFrame({"shop": codes.values(), "name": codes.keys()})}
    dataset = load_dataset("table", path=orders, participants=["user", "shop"], attributes=attributes)
    assert "Bean There" in " ".join(describe(create_model("auto", n_clusters=3).fit(dataset.data), dataset).name)


@pytest.mark.parametrize("side", [[], ["dataset.side=customer"]])
def test_each_side_is_described_by_the_other(command, side):
    edges, customers, products = TWO_SIDED["a shelf for each"](np.random.default_rng(0))
    edges.assign(product=[f"shelf{products[p]} no{p}" for p in edges["product"]]).to_csv("buys.csv", index=False)
    command("model=auto", "dataset=files", "dataset.edges=buys.csv", "n_clusters=4", *side)
    command("export")
    rows = pd.read_csv("clustered.csv", dtype=str).set_index("id")
    assert len(rows) == (1200 if side else 1600) and (side or set(rows.side) == {"customer", "product"})
    assert np.mean([f"shelf{shelf}" in rows.cluster_name[str(n)] for n, shelf in enumerate(customers)]) > 0.97


@pytest.fixture
def exported(command, people):
    people = people.assign(zip=["007", "010", "1e3"] * 30, cluster="mine", label=people.city, visits=np.arange(90) % 7)
    people.loc[:3, "bio"] = ['=HYPERLINK("http://x","y")', "+A1", "<b>&\x07", "http://example.org"]
    people[::-1].to_csv("people.csv", index=False)
    kinds = pd.DataFrame({"source": people.id, "target": np.roll(people.id, 3), "type": ["friend", "work"] * 45})
    kinds.to_csv("edges.csv", index=False)
    command(*RUN, "dataset.edges=edges.csv", "dataset.ignore=[visits]")

    def export(kind):
        command("export", f"output=out.{kind}")
        return Path(f"out.{kind}")

    return export, people[::-1].reset_index(drop=True), pd.read_csv(written("assignments.csv")).set_index("id")


def test_exported_rows_are_the_users_own_and_stay_text(exported):
    export, people, assigned = exported
    added = ["cluster_2", "cluster_name", "confidence", "outlier_score"]
    frames = [pd.read_parquet(export("parquet")), pd.read_excel(export("xlsx"), engine="openpyxl", dtype={"zip": str})]
    for frame in (csv := pd.read_csv(export("csv"), dtype={"zip": str}), *frames):
        assert list(frame) == [*people, *added]
        assert all(frame[column].tolist() == people[column].tolist() for column in ("id", "zip", "label", "visits"))
        assert frame.cluster_2.tolist() == assigned.cluster[people.id].tolist() and np.allclose(
            frame.share, people.share
        )
        assert np.allclose(frame.outlier_score, assigned.outlier_score[people.id], atol=1e-3)
    assert frames[0].bio.tolist() == people.bio.tolist() and csv.bio[89] == f"'{people.bio[89]}"
    cells = [cell for sheet in openpyxl.load_workbook("out.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"} and not any(cell.hyperlink for cell in cells)
    assert people.bio[89] in {cell.value for cell in cells}


def test_exported_graphs_are_coloured_by_cluster(exported):
    export, people, assigned = exported
    for graph in (nx.read_gexf(export("gexf")), nx.read_graphml(export("graphml"))):
        nodes = graph.nodes
        paints = {(node["cluster_2"], node.get("viz", {"color": node})["color"]["r"]) for node in nodes.values()}
        assert len(paints) == len({red for _, red in paints}) == 3
        assert [nodes[key]["cluster_2"] for key in assigned.index] == assigned.cluster.tolist()
        assert (nodes["p00"]["bio"], nodes["p02"]["bio"], nodes["p00"]["zip"]) == (people.bio[89], "<b>&\ufffd", "007")
        assert sorted(kind for *_, kind in graph.edges(data="kind")) == ["friend"] * 45 + ["work"] * 45


def test_an_export_destroys_nothing(exported, command):
    before = exported[0]("csv").read_bytes(), Path("people.csv").read_bytes()
    assert "force=true" in command("export", "output=out.csv", fails=True)
    assert "that the run read" in command("export", "output=./people.csv", "force=true", fails=True)
    assert ".parquet" in command("export", "output=out.txt", fails=True)
    command("export", "output=out.csv", "force=true")
    assert before == (Path("out.csv").read_bytes(), Path("people.csv").read_bytes())


def test_next_weeks_run_keeps_numbers_and_names(command, people):
    people.to_csv("people.csv", index=False)
    command(*RUN, "results=last_week")
    before = pd.read_csv(next(Path("last_week").rglob("clusters.csv"))).name
    gone, grown = (before.str.contains(city).idxmax() for city in ("Rome", "Oslo"))
    more = people[people.city == "Oslo"].assign(id=lambda rows: rows.id + "a")
    new = more.assign(id=more.id + "b", city="Lima", share=9e-6, bio="paints small birds")
    pd.concat([people[people.city != "Rome"], more, new]).to_csv("people.csv", index=False)
    printed, now = command(*RUN, "seed=5", "previous=last_week"), pd.read_csv(written("clusters.csv"), index_col=0)
    assert (now.change[grown], now.name[grown], now.change[3]) == ("grew", before[grown], "new")
    assert f"{gone}  gone" in printed and "Lima" in now.name[3] and gone not in now.index
    command("report", "output=out")
    new[:2].to_csv("new.csv", index=False)
    command("predict", "run=results", "dataset.features=new.csv")
    assert "Since the previous run" in Path("out/report.html").read_text(encoding="utf-8")
    assert pd.read_csv("predictions.csv").cluster.tolist() == [3, 3]
    assert "no finished run" in command(*RUN, "previous=nowhere", fails=True)


def test_a_graph_with_nothing_to_say_is_still_described():
    graph = Graph(np.zeros((12, 12)))
    with pytest.warns(UserWarning):
        model = create_model("auto").fit(graph)
    assert describe(model, graph).name.tolist() == ["all items"] and np.isfinite(model.outlier_scores_).all()


def test_a_name_is_kept_only_while_it_holds(people):
    before = create_model("kmeans", n_clusters=3, random_state=0).fit(people)
    moved = people.replace({"city": {"Rome": "Lima"}}).assign(
        bio=people.bio.str.replace("runs long trails", "paints birds")
    )
    now = create_model("kmeans", n_clusters=3, random_state=1).fit(moved, previous=before)
    names, after = (table := describe(before, people)).name, describe(now, moved, table).name
    assert (names != after).tolist() == names.str.contains("Rome").tolist() and after.str.contains("Lima").any()


def test_exports_keep_dates_flags_decimal_commas_and_signs(command, people):
    people = people.assign(since=pd.date_range("2024-01-30", periods=90).date, member=np.arange(90) % 2 == 0)
    people.to_csv("people.csv", index=False, sep=";", decimal=",")
    ring = pd.DataFrame({"source": people.id, "target": np.roll(people.id, 3), "weight": [2] * 89 + [-3]})
    ring.to_csv("edges.csv", index=False)
    command(*RUN, "dataset.edges=edges.csv")
    for kind in ("csv", "xlsx", "parquet", "gexf"):
        command("export", f"output=out.{kind}")
    csv, book = pd.read_csv("out.csv", sep=";", decimal=","), pd.read_excel("out.xlsx", engine="openpyxl")
    assert csv.confidence.dtype == csv.noise.dtype == book.noise.dtype == float
    assert book.since.dt.date.tolist() == pd.read_parquet("out.parquet").since.tolist() == people.since.tolist()
    assert book.member.dtype == bool and min(w for *_, w in nx.read_gexf("out.gexf").edges(data="weight")) == -3
