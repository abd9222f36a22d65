"""Free text, as words and through a small real encoder."""

import sys

import numpy as np
import pandas as pd
import pytest

from graphclust import create_model, load_dataset, load_model
from graphclust.describing.traits import traits
from graphclust.errors import InputError
from graphclust.io.tabular import text_encoder
from graphclust.metrics import score
from graphclust.preprocessing.structure import has_feature_structure

TOPICS = [
    "dog puppy kitten cat hamster rabbit pony parrot terrier poodle beagle spaniel",
    "violin piano cello guitar trumpet flute clarinet harp oboe trombone saxophone banjo",
    "pasta risotto pizza lasagne soup curry noodles burger salad sandwich omelette stew",
]


def words_of(texts):
    data = load_dataset("files", features=pd.DataFrame({"t": texts}), text=["t"]).data
    return {name.removeprefix("t=") for name in data.feature_names}


@pytest.mark.parametrize(
    ("texts", "kept", "dropped"),
    [
        (
            ["The war and the board games", "Die with it. Games, board"],
            {"war", "die", "board games"},
            {"the", "games board", "with"},
        ),
        (["Die Katze war in der Stadt", "Der Hund ist nicht da"], {"katze", "hund"}, {"die", "war", "nicht"}),
        (["我喜欢北京的天气", "他在上海工作"], {"北京", "上海", "天气"}, {"的", "京的"}),
        (["ฉันชอบแมว", "เขาชอบหมา"], {"แม", "หม"}, {"ฉันชอบแมว"}),
    ],
)
def test_stop_words_go_and_phrases_stay(texts, kept, dropped):
    found = words_of(texts * 10)
    assert kept <= found and not dropped & found


def test_the_way_a_sentence_is_built_makes_no_clusters():
    rng, forms = (
        np.random.default_rng(0),
        ["It is the {} and the {} that we have", "With a {}, or without any {} at all"],
    )
    topic = np.arange(300) % 3
    texts = [forms[rng.integers(2)].format(*rng.choice(TOPICS[at].split()[:4], 2, replace=False)) for at in topic]
    dataset = load_dataset("files", features=pd.DataFrame({"t": texts}), text=["t"])
    assert score(topic, create_model("auto", n_clusters=3, random_state=0).fit_predict(dataset.data))["ari"] == 1
    assert "English" in dataset.notes[0] and "text_encoder=true" in dataset.notes[0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHCLUST_CACHE", str(tmp_path / "cache"))


def test_an_encoder_joins_texts_that_share_no_word_and_places_unseen_words(cache, monkeypatch):
    rng = np.random.default_rng(0)
    pairs = [(word, at) for at, words in enumerate(TOPICS) for word in words.split()[:10]] * 4
    frame = pd.DataFrame({"t": [f"It is about the {word}" for word, _ in pairs]})
    topic, options = np.array([at for _, at in pairs]), {"text": ["t"], "text_encoder": True}
    frame["size"] = topic + rng.normal(size=len(topic))
    dataset = load_dataset("files", features=frame, **options)
    model = create_model("auto", n_clusters=3, random_state=0).fit(dataset.data)
    rows = np.array(dataset.data.ids, dtype=int)
    assert score(topic[rows], model.labels_)["ari"] > 0.9 and text_encoder.DEFAULT in dataset.notes[0]
    described = {trait.name for own in traits(dataset, model.labels_, str) for trait in own}
    assert len(described) > 6 and all(name.startswith(("t=", "size")) for name in described)

    model.save("model.safetensors")
    new = pd.DataFrame({"t": [f"It is about the {words.split()[-1]}" for words in TOPICS], "size": [0, 1, 2]})
    usual = [np.bincount(model.labels_[topic[rows] == at]).argmax() for at in range(3)]
    assert load_model("model.safetensors").predict(new).tolist() == usual

    monkeypatch.setattr(text_encoder, "_model", None)  # all these texts are on disk now
    again = load_dataset("files", features=frame[::-1].reset_index(drop=True), **options).data.features
    assert again.sum() == pytest.approx(dataset.data.features.sum(), rel=1e-4)


def test_embeddings_are_the_librarys_also_from_a_folder(cache, tmp_path):
    library, texts = text_encoder._model(text_encoder.DEFAULT), ["A long text about a dog", "", "Hi", "Hi"]
    library.save(str(tmp_path / "mine"))
    data = load_dataset(
        "files", features=pd.DataFrame({"t": texts, "n": [1, 2, 3, 5]}), text=["t"], text_encoder="mine"
    ).data
    expected = library.encode(texts, normalize_embeddings=True) * np.array([[1], [0], [1], [1]])
    features = data.features.toarray() if hasattr(data.features, "toarray") else data.features
    assert features[:, 1:385] == pytest.approx(expected, abs=1e-5)


def test_a_missing_package_or_folder_is_named(cache, monkeypatch):
    frame = pd.DataFrame({"t": ["one text", "another text"] * 9})
    with pytest.raises(InputError, match="neither a model's folder"):
        load_dataset("files", features=frame, text=["t"], text_encoder="./no/such/folder")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"graphclust\[text\]"):
        load_dataset("files", features=frame, text=["t"], text_encoder="./other")


@pytest.mark.parametrize("with_number", [False, True])
def test_short_texts_on_many_topics_have_structure_and_their_shuffled_words_none(mirror, with_number):
    rng = np.random.default_rng(0)
    titles = rng.permutation(load_dataset("stackoverflow").data.encoded.source.text("text").to_pylist())[:2000]
    shuffled = map(" ".join, np.array_split(rng.permutation(" ".join(titles).split()), len(titles)))
    for texts, expected in ((titles, True), (list(shuffled), False)):
        frame = pd.DataFrame({"t": texts} | ({"x": rng.normal(size=len(titles))} if with_number else {}))
        assert has_feature_structure(load_dataset("files", features=frame, text=["t"], id=False).data) == expected
