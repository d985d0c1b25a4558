"""Measures the reporter's experience, by their earlier bugs and their place in the network of who comments to whom."""

from collections import defaultdict
from typing import Any

import numpy as np

from models.localization.history import DAY
from models.localization.ranking import Ranking
from models.quality.features.summary import QualityFeatures

NETWORK_DAYS = 30
MOST_COMMENTS = 600
NETWORK = (
    "in_degree",
    "out_degree",
    "total_degree",
    "in_largest",
    "clustering",
    "coreness",
    "closeness",
    "betweenness",
    "eigenvector",
)


def experience(ranking: Ranking) -> QualityFeatures:
    archive, report = ranking.search.archive, ranking.search.report
    own = archive.by_same_reporter(report)
    fixed = [archive.as_seen(position, report).is_fixed for position in own[-50:]]
    return {
        "bug_num": len(own),
        "recent_bug_num": sum(report.time - archive.reports[position].time <= 90 * DAY for position in own),
        "valid_rate": float(np.mean(fixed)) if fixed else np.nan,
    } | network_position(archive.remarks(report, NETWORK_DAYS)[-MOST_COMMENTS:], report.filed.reporter)


def network_position(edges: list[tuple[str, str]], person: str) -> QualityFeatures:
    """Measures how central a person is in the network whose edges run from a commenter to a reporter.

    Apart from the degrees, direction is ignored. Someone outside the network has 0 for everything.
    """
    if not any(person in edge for edge in edges):
        return dict.fromkeys(NETWORK, 0)
    import networkx as nx  # slow to import, and many reporters are outside the network

    directed = nx.DiGraph(edges)
    graph = nx.Graph(directed.edges)
    reached = nx.node_connected_component(graph, person)
    measures = {
        "in_degree": directed.in_degree(person),
        "out_degree": directed.out_degree(person),
        "total_degree": directed.degree(person),
        "in_largest": len(reached) == max(map(len, nx.connected_components(graph))),
        "clustering": nx.clustering(graph, person),
        "coreness": nx.core_number(graph)[person],
        "closeness": nx.closeness_centrality(graph, person, wf_improved=False),
        "betweenness": _betweenness(graph, person),
        "eigenvector": _eigenvector_centrality(graph, person),
    }
    return {name: float(measures[name]) for name in NETWORK}


def _betweenness(graph: Any, person: str) -> float:
    """Adds up, over all pairs of other people, the share of their shortest paths that pass through the person."""
    import networkx as nx

    if graph.degree(person) < 2 or nx.clustering(graph, person) == 1:
        return 0  # no shortest path needs them
    # networkx searches from every node. Those with the same neighbours add the same amount, so one stands for all.
    alike = defaultdict(list)
    for other in graph:
        if other != person:
            alike[frozenset(graph[other])].append(other)
    sources_by_count = defaultdict(list)
    for group in alike.values():
        sources_by_count[len(group)].append(group[0])
    return sum(
        count * nx.betweenness_centrality_subset(graph, sources, graph)[person]
        for count, sources in sources_by_count.items()
    )


def _eigenvector_centrality(graph: Any, person: str) -> float:
    """Computes a person's eigenvector centrality by power iteration.

    That converges slowly where two groups are almost equally dense, and a looser tolerance then serves.
    """
    import networkx as nx

    try:
        return nx.eigenvector_centrality(graph, max_iter=100, tol=1e-9)[person]
    except nx.PowerIterationFailedConvergence:
        return nx.eigenvector_centrality(graph, max_iter=10_000, tol=1e-5)[person]
