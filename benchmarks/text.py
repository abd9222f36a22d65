"""`auto` on the catalogue's texts, and beside BERTopic.

    pip install '.[bench]'; python -m benchmarks.text [accuracy] [bertopic]

Beside BERTopic, both get the texts and the same embeddings, and no links. Both are timed up to named clusters, after a
first fit in which BERTopic's libraries compile. BERTopic runs with k-means, and with its default of HDBSCAN, whose
topics are reduced to k and take in its outliers.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import now, run_chosen, seconds
from graphclust import create_model, describe, load_dataset
from graphclust.io.tabular.text_encoder import DEFAULT, embed
from graphclust.metrics import score

NAMES, SEEDS = ("m10-text", "stackoverflow", "cora-text"), range(3)


def show(what, labels, fit):
    found = []
    for seed in SEEDS:
        start, clusters = now(), fit(seed)
        found.append({"seconds": now() - start} | score(labels, np.asarray(clusters)))
    mean = pd.DataFrame(found).mean()
    print(f"{what}: ACC {100 * mean.acc:.1f}, NMI {100 * mean.nmi:.1f}, {mean.seconds:.1f} s", flush=True)


def auto(data, k, seed):
    return create_model("auto", n_clusters=k, random_state=seed).fit(data)


def accuracy():
    for name in NAMES:
        for encoder in (None, True):
            texts = load_dataset(name, text_encoder=encoder)
            show(f"{name}, encoder {encoder}", texts.labels, lambda s, t=texts: auto(t.data, t.n_classes, s).labels_)


def ours(texts, k, seed):
    dataset = load_dataset("files", features=pd.DataFrame({"text": texts}), text=["text"], id=False, text_encoder=True)
    describe(model := auto(dataset.data, k, seed), dataset)
    return model.labels_


def theirs(texts, vectors, k, with_kmeans, seed):
    from bertopic import BERTopic
    from sklearn.cluster import KMeans

    np.random.seed(seed)  # noqa: NPY002  a random_state would keep UMAP to one core
    model = BERTopic(hdbscan_model=KMeans(k, n_init=10)) if with_kmeans else BERTopic(nr_topics=k + 1)
    topics = model.fit_transform(texts, vectors)[0]
    return model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors) if -1 in topics else topics


def bertopic():
    for name in NAMES:
        dataset = load_dataset(name)
        cells, k = dataset.data.encoded.source.text("text"), dataset.n_classes
        texts, vectors = cells.to_pylist(), embed(cells, DEFAULT)
        fits = {"auto": partial(ours, texts, k)}
        fits |= {
            f"BERTopic, {how}": partial(theirs, texts, vectors, k, how == "k-means") for how in ("k-means", "HDBSCAN")
        }
        for what, fit in fits.items():
            if name == NAMES[0]:
                print(f"{name}, {what}, the first fit: {seconds(partial(fit, 0)):.1f} s")
            show(f"{name}, {what}", dataset.labels, fit)


if __name__ == "__main__":
    run_chosen([accuracy, bertopic])
