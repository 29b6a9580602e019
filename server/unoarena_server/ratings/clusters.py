"""Versions that games tie closely together, and whose ratings therefore move as one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


def levels(ties: csr_array) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]:
    """Ever larger clusters: the one that each version is in, and each one's ties to all others.

    At first a version is alone. Then each cluster joins the one that it is most tied to, until a
    cluster is a whole field.
    """
    cluster = np.arange(ties.shape[0])
    yield cluster, ties.sum(axis=1)
    while ties.nnz:
        pairs = ties.tocoo()
        strongest = pairs.data == ties.max(axis=1).toarray()[pairs.row]
        rows, first = np.unique(pairs.row[strongest], return_index=True)
        links = csr_array((np.ones(len(rows)), (rows, pairs.col[strongest][first])), ties.shape)
        count, joined = connected_components(links, directed=False)
        rows, columns = joined[pairs.row], joined[pairs.col]
        apart = rows != columns
        ties = csr_array((pairs.data[apart], (rows[apart], columns[apart])), (count, count))
        cluster = joined[cluster].astype(np.intp)
        yield cluster, ties.sum(axis=1)
