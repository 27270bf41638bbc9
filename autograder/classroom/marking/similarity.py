"""Order texts so that similar ones are neighbours."""

import re
import zlib

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

DIMENSIONS = 1024
MAX_TOGETHER = 3000  # the distances take memory in the square of this


def similar_together(texts: list[str]) -> list[int]:
    """Their positions, as the leaves of a clustering by the words that they share. Rare words weigh most."""
    if len(texts) > MAX_TOGETHER:
        rest = similar_together(texts[MAX_TOGETHER:])
        return similar_together(texts[:MAX_TOGETHER]) + [MAX_TOGETHER + position for position in rest]
    if len(texts) < 3:
        return list(range(len(texts)))
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        vector[[zlib.crc32(word.encode()) % DIMENSIONS for word in re.findall(r"\w+|\S", text.lower())]] = 1
    vectors *= np.log(1 + len(texts) / (1 + vectors.sum(axis=0)))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    distances = squareform(np.maximum(1 - vectors @ vectors.T, 0), checks=False)
    return leaves_list(linkage(distances, "average")).tolist()
