"""Numbers the distinct values among many texts.

One hash table of a million ids misses the processor's cache at almost every look-up. So the texts are
first dealt into buckets, block by block, and each bucket gets a small table of its own.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK, BUCKETS = 2**16, 32
DEALT_FROM = 2**22  # texts; with fewer, one table is faster


def factorize(columns: Sequence[pa.Array]) -> tuple[np.ndarray, pa.Array]:
    """For columns of `large_string` without nulls: each cell's position among the values, and the values."""
    if sum(map(len, columns)) < DEALT_FROM:
        encoded = pc.dictionary_encode(pa.chunked_array(columns, pa.large_string())).combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary
    blocks = [column[start : start + BLOCK] for column in columns for start in range(0, len(column), BLOCK)]
    codes = np.empty(sum(map(len, blocks)), dtype=np.int32)
    dealt: list[list[tuple[pa.Array, np.ndarray, np.ndarray]]] = [[] for _ in range(BUCKETS)]
    for block, own_codes in zip(blocks, np.split(codes, np.cumsum(list(map(len, blocks)))[:-1]), strict=True):
        buckets = _buckets(block)
        order = buckets.argsort(kind="stable").astype(np.uint16)
        texts, ends = block.take(order), np.bincount(buckets, minlength=BUCKETS).cumsum()
        for parts, start, end in zip(dealt, [0, *ends], ends, strict=False):
            if start < end:
                parts.append((texts[start:end], own_codes, order[start:end]))
    values: list[pa.Array] = []
    for parts in filter(None, dealt):
        encoded = pc.dictionary_encode(pa.chunked_array([texts for texts, _, _ in parts]))
        earlier = sum(map(len, values))
        for chunk, (_, own_codes, positions) in zip(encoded.chunks, parts, strict=True):
            own_codes[positions] = chunk.indices.to_numpy() + earlier
        values.append(encoded.chunks[-1].dictionary)
    return codes, pa.concat_arrays(values)


def _buckets(texts: pa.Array) -> np.ndarray:
    """From a few of each text's bytes, so that equal texts share a bucket."""
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    if bounds[0] == bounds[-1]:
        return np.zeros(len(texts), dtype=np.uint8)
    content, starts, lengths = np.frombuffer(content, np.uint8), bounds[:-1], np.diff(bounds)
    last, middle, early = (content.take(starts + at, mode="clip") for at in (lengths - 1, lengths >> 1, lengths >> 2))
    return (last + 7 * middle + 13 * early) * (lengths > 0) % BUCKETS
