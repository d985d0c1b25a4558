"""`bot evaluate`: tables of how the bot would have done on a project's own history. No model goes live."""

from collections.abc import Sequence
from typing import Any

from bot.learning.replay import history, replay
from bot.learning.setup import start_training
from bot.workspace import Workspace
from connectors.errors import InputError
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts
from models.localization.techniques import TECHNIQUES
from models.progress import Progress
from models.settings import EncoderSettings
from models.skill import CannotTrain

PAPERS_TECHNIQUES = ("bm25", "buglocator", "bluir", "amalgam", "blizzard")

Tables = dict[str, list[dict[str, Any]]]


def time_ordered(workspace: Workspace, name: str, parts: Sequence[str], progress: Progress) -> Tables:
    """Measures the bot on the project's newest bugs, having trained it on the older ones."""
    _, tally = replay(workspace, name, parts, progress)
    figures = [{"figure": figure} | vars(found) for figure, found in tally.figures().items()]
    return {"figures": figures, "thresholds": tally.by_threshold()}


def as_in_the_papers(
    workspace: Workspace,
    name: str,
    parts: Sequence[str],
    techniques: Sequence[str],
    base: str,
    seeds: int,
    progress: Progress,
) -> Tables:
    """Measures the two papers' methods by their own protocols."""
    from models.evaluation.keys4br_paper import keys4br_protocol
    from models.evaluation.quality_paper import quality_protocol

    def make(texts: TuningTexts, settings: EncoderSettings) -> Encoder:
        return memory.encoder(tune_encoder(workspace.config.encoders, texts, settings, progress).name)

    if unknown := set(techniques) - TECHNIQUES.keys():
        raise InputError(f"--technique {unknown.pop()} is not one of {', '.join(TECHNIQUES)}")
    memory = workspace.project(name).memory
    history(memory)
    training = start_training(memory, workspace.config.dask_scheduler, None, progress)
    settings = workspace.config.encoder.model_copy(update={"base": base})
    protocols = {
        "files": lambda: quality_protocol(training, techniques or PAPERS_TECHNIQUES),
        "labels": lambda: keys4br_protocol(training, settings, seeds, make),
    }
    tables: Tables = {}
    for part in parts:
        try:
            tables |= protocols[part]()
        except CannotTrain as reason:
            tables.setdefault("left out", []).append({"part": part, "reason": str(reason)})
    return tables
