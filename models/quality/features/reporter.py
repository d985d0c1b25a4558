"""The reporter's experience: their earlier bugs, and their place in the network of who comments to whom."""

import numpy as np

from models.arrays import Array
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
    """An edge runs from a commenter to the reporter. Apart from the degrees, direction is ignored."""
    people = {name: number for number, name in enumerate(sorted({name for edge in edges for name in edge}))}
    if person not in people:
        return dict.fromkeys(NETWORK, 0)
    me, directed = people[person], np.zeros((len(people), len(people)))
    for source, target in edges:
        directed[people[source], people[target]] = 1
    graph = np.maximum(directed, directed.T)
    distances, routes = _shortest_routes(graph)
    reached, near = np.isfinite(distances[me]), graph[me] > 0
    through = (distances[:, [me]] + distances[[me]] == distances) & np.outer(*[reached & (distances[me] > 0)] * 2)
    central = np.ones(len(graph))
    for _ in range(100):
        central += graph @ central
        central /= np.linalg.norm(central)
    values = (
        directed[:, me].sum(),
        directed[me].sum(),
        directed[:, me].sum() + directed[me].sum(),
        reached.sum() == np.isfinite(distances).sum(axis=1).max(),
        graph[near][:, near].sum() / max(near.sum() * (near.sum() - 1), 1),
        _coreness(graph, me),
        (reached.sum() - 1) / distances[me, reached].sum(),
        (np.outer(routes[me], routes[me])[through] / routes[through]).sum() / 2,
        central[me],
    )
    return dict(zip(NETWORK, map(float, values), strict=True))


def _shortest_routes(graph: Array) -> tuple[Array, Array]:
    """For each pair of nodes, their distance and the number of routes of that length."""
    routes = frontier = np.eye(len(graph))
    distances, steps = np.where(routes > 0, 0, np.inf), 0
    while (frontier := frontier @ graph * (routes == 0)).any():
        steps += 1
        routes, distances = routes + frontier, np.where(frontier > 0, steps, distances)
    return distances, routes


def _coreness(graph: Array, node: int) -> int:
    kept, core = np.ones(len(graph), bool), 0
    while kept[node]:
        weak = kept & (graph @ kept <= core)
        kept, core = kept & ~weak, core + (not weak.any())
    return core
