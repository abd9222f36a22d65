"""A text file as people save it reads as the clean one does, or is refused with its cause."""

import csv
import io

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

EDGES = "source,target,weight\n007,NA,1.5\nNA,Zoë,2.25\nZoë,d4,1200.5\nd4,007,0.5\n"
NODES = "id,age,income,city\n007,31,1234.5,Paris\nNA,45,52.25,Rome\nZoë,28,310.75,Paris\nd4,52,18.5,Rome\n"


def after_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: " " + text.replace(",", "   ").replace("\n", " \n "),
    "padded": lambda text: text.replace(",", " , "),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs and semicolons": lambda text: text.replace(",", "\t").replace("\n", ";\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r", 1),
    "header case": lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    "comments": lambda text: "# made, with, care, by, a, tool\n%second\n" + after_header(text, "# remark"),
    "commented header": lambda text: "# " + text.replace(",", " "),
    "title": lambda text: "Our network\n\n" + text,
    "padded title": lambda text: "Our network,,\n,,\n" + text,
    "export details": lambda text: "Exported by,Ann\nOn,Monday\n\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: "\n" + after_header(text, "  \n,,") + "\n,,\n",
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "header again": lambda text: after_header(text, text.partition("\n")[0]),
    "reversed columns": lambda text: "".join(",".join(row.split(",")[::-1]) + "\n" for row in text.split()),
    "pandas index": lambda text: "".join(f"{i - 1 if i else ''},{row}\n" for i, row in enumerate(text.split())),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_saved_variants_read_as_the_clean_files(read, content, variant):
    clean = content(read(edges=EDGES, features=NODES).data)
    assert clean[0] == ["007", "NA", "Zoë", "d4"]
    assert clean[2][0][0] == [0, 1.5, 0, 0.5]
    assert content(read(edges=SAVED_AS[variant](EDGES), features=SAVED_AS[variant](NODES)).data) == clean


def test_files_without_a_header_lose_no_row(read, content):
    clean = content(read(edges=EDGES, features=NODES).data)
    ids, _, (adjacency, features) = content(
        read(edges=EDGES.partition("\n")[2], features=NODES.partition("\n")[2]).data
    )
    assert (ids, adjacency, features) == (clean[0], *clean[2])


@pytest.mark.parametrize(
    ("edges", "ids"),
    [
        ("# FromNodeId\tToNodeId\n0\t1\n1\t2\n", ["0", "1", "2"]),
        ("ann,bob\nbob,cy\n", ["ann", "bob", "cy"]),
        ("person,friend\n1,2\n2,10\n", ["1", "2", "10"]),
        ("#ai,#ml\n#ml,python\npython,#ai\n", ["#ai", "#ml", "python"]),
        ("from,to\nNew York,San José\nSan José,'t Zandt\n", ["'t Zandt", "New York", "San José"]),
        ("u,v\n7,007\n7.0,null\n", ["007", "7", "null"]),
        ("u,v\n1,2.0\n2,10.0\n", ["1", "2", "10"]),
        ("u,v\n1.0,2.0\n2.0,2.5\n", ["1.0", "2.0", "2.5"]),
        ("0\t2;\n2\t3;\n", ["0", "2", "3"]),
        ("user_id,item_id\n1,2\n2,1\n", ["item_id:1", "item_id:2", "user_id:1", "user_id:2"]),
        ("userId,movieId,rating,time\n1,1,4,9\n", ["movieId:1", "userId:1"]),
        ("user_id,item_id\nann,tea\nbob,tea\n", ["ann", "bob", "tea"]),
        ("user_id,friend_id\n1,2\n2,3\n", ["1", "2", "3"]),
        (":START_ID(Person),since:int,:END_ID(Person),:TYPE\na,2020,b,KNOWS\n", ["a", "b"]),
        ("u,v\nZoë,a\nZoe\u0308,b\n", ["Zoe\u0308", "a", "b"]),
        ("Zoë,007\n1,2\n2,007\n", ["007", "1", "2", "Zoë"]),
        ("# source target\n1 2 5\n2 3 6\n", ["1", "2", "3"]),
        ("1,2\n", ["1", "2"]),
        ("0,1\nann,bob\nbob,cy\n", ["ann", "bob", "cy"]),
        ("0 1 1\n1 0 0\n1 0 0\n", ["0", "1", "2"]),
        ("0;1;1,5\n1;2;2,5\n", ["0", "1", "2"]),
    ],
)
def test_edge_lists_give_these_ids(read, edges, ids):
    assert list(map(str, read(edges=edges).data.ids)) == ids


def test_the_features_ids_settle_an_open_header(read, refusal):
    edges, nodes = "person,friend\nann,bob\ncy,di\n", "id,x\nann,1\nbob,2\ncy,3\ndi,9\n"
    assert "header=true" in refusal(edges=edges)
    assert read(edges=edges, header=True).data.n_items == 4
    assert read(edges=edges, header={"edges": False}).data.n_items == 6
    assert read(edges=edges, features=nodes).data.adjacency.nnz == 4
    assert read(edges=edges.partition("\n")[2], features=nodes).data.adjacency.nnz == 4


@pytest.mark.parametrize(
    ("files", "parts"),
    [
        ({"edges": b""}, ["edges.csv is empty"]),
        ({"edges": "\n \n"}, ["edges.csv is empty"]),
        ({"edges": "source,target\n"}, ["edges.csv", "no rows"]),
        ({"edges": "missing.csv"}, ["no file missing.csv"]),
        ({"edges": "# hello\n\n" + EDGES.replace("2.25", "inf")}, ["row 5", "infinite"]),
        ({"edges": EDGES.replace("2.25", "1e60")}, ["row 3", "too large"]),
        ({"edges": EDGES + "a\n"}, ["row 6"]),
        ({"edges": EDGES + "a,b,1,2\n"}, ["row 6"]),
        ({"edges": "u,v\n" + "a,b\n" * 500 + "a,b,c\n"}, ["row 502", "3 cells"]),
        ({"edges": 'u,v\na,"b\nc,d\ne,"f\n'}, ["row 2", "quote"]),
        ({"edges": 'u,v\na,b\nc,"d\ne,f\n'}, ["edges.csv"]),
        ({"edges": "a b 1,5\nb c 2,5\n"}, ["two ways", "separator"]),
        ({"edges": "u;v;w\na;b;1,234\nb;c;2,500\n"}, ["row 2", "'1,234'", "decimal"]),
        ({"edges": "when,who,whom\n1,2,3\n"}, ["source and target"]),
        ({"edges": "1 2 1 999\n2 3 1 998\n"}, ["4 columns", "weight"]),
        ({"edges": EDGES.encode("cp1252")}, ["edges.csv", "encoding"]),
        ({"edges": b"\x89HDF\r\n\x1a\n\0\0\0\xff"}, ["edges.csv is a binary file"]),
        ({"edges": "ann\tknows\tbob\nbob\tknows\tcy\n"}, ["source and target"]),
        ({"edges": "4 3\n1 2\n2 3\n3 4\n"}, ["may count the nodes", "skip=1", "header=false"]),
        ({"features": 'id,text\n1,"ab\nc, d"\n2,e\n'}, ["row 2", "quotes=true", "quotes=false"]),
        ({"features": 'id,text\n1,"a, b"\n2,"open\n3,c\n4,"d, e"\n'}, ["row 3", "not closed"]),
        ({"features": "id,mass\na,5 kg\nb,6 kg\nc,9 lb\n"}, ["row 4", "'9 lb' has another unit"]),
        ({"features": ("1," * 300_000 + "1\n") * 3}, ["300,001 columns", "limit"]),
        ({"features": NODES + "NA,1,2,Oslo\n"}, ["row 6", "duplicate id 'NA'", "row 3"]),
        ({"features": NODES.replace("45", "-inf")}, ["features.csv, row 3, column 'age'", "infinite"]),
        ({"features": NODES.replace("45", "ca. 45")}, ["row 3", "'ca. 45' is not a number"]),
        ({"features": NODES.replace("45,", "")}, ["row 3", "3 cells"]),
        ({"features": NODES + "Total,156,1616,\n"}, ["row 6", "totals"]),
        ({"features": NODES.replace("income", "AGE")}, ["two columns named 'AGE'"]),
        ({"features": "id;a;b\nx;1.234;0,5\ny;2.500;1,5\n"}, ["'1.234'", "decimal"]),
        ({"features": "country,2019,2020,2021\nFR,5,3,4\nDE,1,7,2\n"}, ["header=true"]),
        ({"features": "a,Paris\nb,Rome\nc,Rome\n"}, ["header=true"]),
        ({"features": "0,1,2\n0,0,1\n1,0,1\n1,1,0\n", "layout": "wide"}, ["header=true"]),
        ({"edges": "Friends, 2024\nsource,target\na,b\n"}, ["row 2", "skip=1"]),
        ({"edges": "0 1 1 99\n1 2 1 98\n2 3 1 7\n3 0 1 6\n"}, ["4 columns"]),
        ({"features": "1,5,1\n1,7,1\n2,5,1\n"}, ["layout=long"]),
        ({"features": NODES, "ignore": ["agee"]}, ["features.csv", "Did you mean 'age'"]),
        ({"edges": EDGES + "d4,zed,1\n", "features": NODES}, ["edges.csv, row 6, column 'target'", "'zed'"]),
        ({"edges": "1 2\n2 3\n", "features": "0.5 1\n2.5 3\n1.5 1\n"}, ["row 2", "'3'", "count from 0"]),
        (
            {"edges": EDGES, "features": "age,city\n1,Rome\n2,Oslo\n3,Rome\n4,Oslo\n"},
            ["no column with the ids"],
        ),
        ({"edges": EDGES, "labels": "id,label\nzed,a\nNA,b\n"}, ["labels.csv, row 2", "'zed'"]),
        ({"features": "0.5\n2.5\n1.5\n", "labels": "0\n1\n"}, ["labels.csv has 2 rows", "has 3"]),
        ({"edges": EDGES, "wieght": "w"}, ["Did you mean 'weight'"]),
        ({"edges": EDGES, "decimal": "x"}, ["decimal must be"]),
        ({"labels": "0\n1\n"}, ["needs edges"]),
    ],
)
def test_bad_input_gets_one_line_that_names_the_place(refusal, files, parts):
    message = refusal(**files)
    assert all(part in message for part in parts), message


def test_options_settle_what_is_ambiguous(read):
    thousands = "u;v;w\na;b;1,234\n"
    assert read(edges=thousands, decimal=".").data.adjacency[0, 1] == 1234
    assert read(edges=thousands, decimal=",").data.adjacency[0, 1] == pytest.approx(1.234)
    assert read(edges="a b 1,5\nb c 2,5\n", separator="space").data.adjacency[0, 1] == 1.5
    assert "Zoë" in read(edges=EDGES.encode("utf-16"), encoding="utf-16").data.ids
    assert read(edges="# from,to\ncat,dog\n\nfrom,to\n", header=False).data.adjacency.nnz == 4
    assert read(edges="a,b,c\n1,2,3\n" + EDGES, skip=2).data.n_items == 4


IDS = st.text("ab0 ,;|\t\"'ë#.", min_size=1, max_size=5).filter(lambda text: text == text.strip() and text[0] != "#")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.generate])
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_any_ids_that_a_csv_writer_saves_come_back(read, pairs, separator, quote_all):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("source", "target"), *pairs])
    assert set(read(edges=text.getvalue()).data.ids) == {name for pair in pairs for name in pair}
