"""Times one Python peer. Arguments: its name, the input, the radius, the number of queries.

A second input may follow. For the nearest codes, the radius is how many are wanted. For ImageHash,
the number of queries is that of processes. For cores and trusses, the radius is K.
Prints {"ms": ..., "answer": ...}, or {} if the peer is not installed.
"""

import csv
import itertools
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Task(NamedTuple):
    path: Path
    radius: int
    queries: int
    against: Path | None


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    value = work()
    return (time.perf_counter() - started) * 1e3, value


def read_codes(path: Path) -> Any:
    import numpy

    text = path.read_text()
    return numpy.frombuffer(bytes.fromhex(text), numpy.uint8).reshape(text.count("\n"), -1)


def read_barcodes(path: Path) -> Any:
    """As four bits a letter, of which one is set."""
    import numpy

    text = path.read_text()
    digits = text.translate(str.maketrans("ACGT", "1248"))
    return numpy.frombuffer(bytes.fromhex(digits), numpy.uint8).reshape(text.count("\n"), -1)


def count_within(index: Any, queries: Any, radius: int) -> int:
    # FAISS's radius is exclusive.
    return len(index.range_search(queries, radius + 1)[1])


def faiss_flat(task: Task) -> tuple[float, int]:
    import faiss

    codes = read_codes(task.path)
    index = faiss.IndexBinaryFlat(8 * codes.shape[1])
    index.add(codes)
    queries = codes[: task.queries]
    ms, found = timed(lambda: count_within(index, queries, task.radius))
    return ms * len(codes) / len(queries), found


def faiss_multi_hash(task: Task) -> tuple[float, int]:
    import faiss

    codes = read_codes(task.path)
    width = 8 * codes.shape[1]

    def build(tables: int) -> Any:
        index = faiss.IndexBinaryMultiHash(width, tables, width // tables)
        # The fewest flipped bits with which the search is still exact.
        index.nflip = task.radius // tables
        index.add(codes)
        return index

    def projected_ms(tables: int) -> float:
        build_ms, index = timed(lambda: build(tables))
        queries = codes[: task.queries]
        search_ms, _ = timed(lambda: count_within(index, queries, task.radius))
        return build_ms + search_ms * len(codes) / len(queries)

    best = min(range(2, task.radius + 2), key=projected_ms)
    ms, found = timed(lambda: count_within(build(best), codes, task.radius))
    return ms, (found - len(codes)) // 2


def faiss_nearest(task: Task) -> tuple[float, list[int]]:
    import faiss
    import numpy

    codes = read_codes(task.path)
    index: Any = faiss.IndexBinaryFlat(8 * codes.shape[1])
    index.add(read_codes(task.against) if task.against else codes)
    queries = codes[: task.queries]

    def search(use_heap: bool) -> tuple[float, list[int]]:
        index.use_heap = use_heap
        ms, (distances, _) = timed(lambda: index.search(queries, task.radius))
        return ms * len(codes) / len(queries), numpy.bincount(distances.ravel()).tolist()

    return min(search(True), search(False))


def faiss_match(task: Task) -> tuple[float, list[int]]:
    import faiss
    import numpy

    assert task.against
    reads, whitelist = read_barcodes(task.path), read_barcodes(task.against)
    width, tables = 8 * reads.shape[1], task.radius + 1

    def verdicts() -> list[int]:
        # The wrong letters leave one of these parts whole.
        index = faiss.IndexBinaryMultiHash(width, tables, width // tables)
        index.add(whitelist)
        starts, distances, _ = index.range_search(reads, 2 * task.radius + 1)
        found = numpy.diff(starts.astype(numpy.int64))
        owners = numpy.repeat(numpy.arange(len(reads)), found)
        inexact = numpy.delete(found, owners[distances == 0])
        others = (inexact == 1, inexact > 1, inexact == 0)
        return [len(reads) - len(inexact), *(int(kind.sum()) for kind in others)]

    return timed(verdicts)


def umi_tools_clusters(task: Task) -> tuple[float, int]:
    from umi_tools import UMIClusterer

    cluster = UMIClusterer(cluster_method="directional")
    return timed(lambda: len(cluster(Counter(task.path.read_bytes().split()), task.radius)))


def scipy_read(task: Task) -> tuple[float, int]:
    from scipy.io import mmread

    runs = sorted(timed(lambda: int(mmread(task.path).nnz) // 2) for _ in range(3))
    return runs[1]


def networkit_graph(matrix: Any) -> Any:
    import networkit
    import numpy

    is_lower = matrix.row > matrix.col
    graph = networkit.Graph(matrix.shape[0])
    graph.addEdges(tuple(ends[is_lower].astype(numpy.uint64) for ends in (matrix.row, matrix.col)))
    return graph


def networkit_cores(task: Task) -> tuple[float, int]:
    import networkit
    from scipy.io import mmread

    graph = networkit_graph(mmread(task.path))
    ms, result = timed(lambda: networkit.centrality.CoreDecomposition(graph).run())
    return ms, int(result.maxCoreNumber())


def networkit_count(task: Task) -> tuple[float, int]:
    import networkit
    import numpy
    from scipy.io import mmread

    matrix = mmread(task.path)
    graph = networkit_graph(matrix)
    ms, result = timed(lambda: networkit.centrality.LocalClusteringCoefficient(graph, True).run())
    degrees = numpy.bincount(matrix.row, minlength=matrix.shape[0])
    at_vertices = numpy.rint(numpy.array(result.scores()) * degrees * (degrees - 1) / 2)
    return ms, int(at_vertices.sum()) // 3


def graphblas_count(task: Task) -> tuple[float, int]:
    import graphblas
    import numpy
    from scipy.io import mmread

    stored = mmread(task.path)
    size = stored.shape[0]
    matrix = graphblas.Matrix.from_coo(stored.row, stored.col, True, nrows=size, ncols=size)
    degrees = numpy.bincount(stored.row, minlength=size)
    plus_pair = graphblas.semiring.plus_pair[int]

    def count(by_dot_products: bool) -> int:
        order = numpy.argsort(-degrees)
        lower = matrix[order, order].new().select("tril", -1).new()
        closed = lower.mxm(lower.T if by_dot_products else lower, plus_pair).new(mask=lower.S)
        return int(closed.reduce_scalar().get(0))

    return min(timed(lambda: count(True)), timed(lambda: count(False)))


def networkx_graph(path: Path) -> Any:
    import networkx

    with path.open() as lines:
        # The banner and the sizes come first.
        return networkx.parse_edgelist(itertools.islice(lines, 2, None), nodetype=int, data=False)


def write_rows(task: Task, rows: Iterable[tuple[int, int, int]]) -> None:
    with task.path.with_name("output").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def networkx_per_edge(task: Task) -> tuple[float, int]:
    import networkx

    def read_and_write() -> int:
        graph = networkx_graph(task.path)
        rows = [(a, b, len(networkx.common_neighbors(graph, a, b))) for a, b in graph.edges]
        write_rows(task, rows)
        return sum(triangles for _, _, triangles in rows) // 3

    return timed(read_and_write)


def networkx_list(task: Task) -> tuple[float, int]:
    # A NetworkX that is too old for this counts as missing.
    from networkx import all_triangles

    ms, _ = timed(lambda: write_rows(task, all_triangles(networkx_graph(task.path))))
    with task.path.with_name("output").open() as rows:
        return ms, sum(1 for _ in rows)


def networkx_save(task: Task) -> tuple[float, int]:
    """The answer is what NetworkX reads from our file, which must equal its own graph."""
    import networkx

    def read_and_write() -> Any:
        graph = networkx_graph(task.path)
        networkx.write_graphml(graph, task.path.with_name("output"))
        return graph

    ms, graph = timed(read_and_write)
    ours = networkx.read_graphml(task.path.with_name("output.graphml"), node_type=int)
    return ms, ours.size() if networkx.utils.edges_equal(ours.edges, graph.edges) else -1


def networkx_core(task: Task) -> tuple[float, int]:
    import networkx

    graph = networkx_graph(task.path)
    return timed(lambda: int(networkx.k_core(graph, task.radius).size()))


def networkx_truss(task: Task) -> tuple[float, int]:
    import networkx

    graph = networkx_graph(task.path)
    return timed(lambda: int(networkx.k_truss(graph, task.radius).size()))


def networkx_last_truss(task: Task) -> tuple[float, int]:
    """The answer is K only if that truss has edges and the next has none."""
    import networkx

    graph = networkx_graph(task.path)
    ms, truss = timed(lambda: networkx.k_truss(graph, task.radius))
    is_last = truss.size() > 0 and networkx.k_truss(truss, task.radius + 1).size() == 0
    return ms, task.radius if is_last else -1


def phash_of(path: Path) -> int:
    import imagehash
    from PIL import Image

    with Image.open(path) as picture:
        return int(str(imagehash.phash(picture)), 16)


def imagehash_pairs(task: Task) -> tuple[float, int]:
    import multiprocessing

    # The workers inherit the imports, whose time is not counted.
    paths = sorted(task.path.glob("*.jpg"))
    phash_of(paths[0])
    with multiprocessing.get_context("fork").Pool(task.queries) as pool:
        ms, hashes = timed(lambda: pool.map(phash_of, paths, chunksize=1))
    pairs = itertools.combinations(hashes, 2)
    return ms, sum((a ^ b).bit_count() <= task.radius for a, b in pairs)


PEERS: dict[str, Callable[[Task], tuple[float, object]]] = {
    "faiss-flat": faiss_flat,
    "faiss-multi-hash": faiss_multi_hash,
    "faiss-nearest": faiss_nearest,
    "faiss-match": faiss_match,
    "umi-tools": umi_tools_clusters,
    "scipy": scipy_read,
    "networkit": networkit_count,
    "networkit-cores": networkit_cores,
    "graphblas": graphblas_count,
    "networkx-per-edge": networkx_per_edge,
    "networkx-list": networkx_list,
    "networkx-save": networkx_save,
    "networkx-core": networkx_core,
    "networkx-truss": networkx_truss,
    "networkx-last-truss": networkx_last_truss,
    "imagehash": imagehash_pairs,
}


def main() -> None:
    name, path, radius, queries, *against = sys.argv[1:]
    task = Task(Path(path), int(radius), int(queries), Path(against[0]) if against else None)
    try:
        ms, answer = PEERS[name](task)
    except ImportError:
        print("{}")
    else:
        print(json.dumps({"ms": ms, "answer": answer}))


if __name__ == "__main__":
    main()
