"""Setting a training up from a project's history and settings."""

from datetime import UTC, datetime

from bot.learning.cluster import cluster_map
from bot.memory import Memory
from bot.suggestions.registry import configured_targets
from models.progress import Progress
from models.training import Training


def start_training(
    memory: Memory, dask_scheduler: str, as_of: datetime | None, progress: Progress, with_code: bool = True
) -> Training:
    """Gives a training that has learnt nothing yet, on the issues as they stood at `as_of`, or as they are now."""
    return Training(
        memory.knowledge_for_training(as_of, with_code),
        as_of or datetime.now(UTC),
        configured_targets(memory.config),
        memory.config,
        progress,
        cluster_map(dask_scheduler),
    )
