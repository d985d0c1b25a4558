"""What the service's `/health` and `/metrics` report."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from bot.store.outbox import State
from bot.workspace import Workspace


class Vitals:
    """What the running service has seen, and what the store says."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._progressed = dict.fromkeys(workspace.config.projects, time.time())
        self.failures = Counter(poll=0, retrain=0)

    def progressed(self, project: str) -> None:
        self._progressed[project] = time.time()

    def stalled(self) -> list[str]:
        limit = self._workspace.config.service.stalled_minutes * 60
        return [name for name, last in self._progressed.items() if time.time() - last > limit]

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, values: Iterable[tuple[Any, ...]], *labels: str) -> Metric:
            family = GaugeMetricFamily(f"triage_bot_{name}", meaning, labels=["project", *labels])
            for *names, value in values:
                family.add_metric(names, value)
            return family

        projects = self._workspace.projects()
        live = {project.name: version for project in projects if (version := project.store.versions.live())}
        counts = {project.name: project.store.outbox.counts() for project in projects}
        yield gauge("last_poll_timestamp_seconds", "When polling last made progress", self._progressed.items())
        yield gauge("issues", "Stored issues", ((project.name, project.store.issues.count()) for project in projects))
        states = ((name, state, found.get(state, 0)) for name, found in counts.items() for state in State)
        yield gauge("comments", "New issues by what became of their comment", states, "state")
        yield gauge("model_version", "The live model", ((name, version.version) for name, version in live.items()))
        yield gauge(
            "model_timestamp_seconds",
            "When it was trained",
            ((name, version.trained) for name, version in live.items()),
        )
        failures = CounterMetricFamily("triage_bot_failures", "Failed jobs since the start", labels=["job"])
        for job, count in self.failures.items():
            failures.add_metric([job], count)
        yield failures
