"""The issues that people have joined as duplicates."""

from collections.abc import Sequence

from connectors.issue import Issue


def duplicate_groups(issues: Sequence[Issue]) -> dict[str, set[str]]:
    """Gives, for each key, all those that people have joined it with, directly or not."""
    import networkx as nx  # slow to import, and triage does not need it

    links = nx.Graph([(issue.key, other) for issue in issues for other in issue.duplicate_of])
    return {key: group for group in nx.connected_components(links) for key in group}
