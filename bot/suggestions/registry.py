"""Every kind of suggestion, in the order of a comment's lines.

Settings, training, `apply` rules, the JSON, the scorecard, `evaluate`, the report and the page all read this list.
"""

from bot.suggestions.kind import Claim, Kind
from bot.suggestions.kinds.duplicate import PossibleDuplicate
from bot.suggestions.kinds.files import FilesToOpen
from bot.suggestions.kinds.function import FunctionToRead
from bot.suggestions.kinds.label_change import LabelChange
from bot.suggestions.kinds.likely import Likely
from bot.suggestions.kinds.not_a_bug import NotABug
from bot.suggestions.kinds.owner import PossibleOwner
from bot.suggestions.kinds.raised_risk import RaisedRisk
from bot.suggestions.kinds.related import Related
from bot.suggestions.kinds.warning import VagueReport
from models.labels.standard import COMPONENT, PRIORITY, REASSIGN, REOPEN, SEVERITY
from models.labels.target import Target
from models.settings import ModelSettings

_ALL: list[Kind] = [
    LabelChange(COMPONENT, weight=0.7),
    LabelChange(SEVERITY),
    LabelChange(PRIORITY),
    Likely(),
    PossibleOwner(),
    RaisedRisk(REOPEN, "Reopen", "reopened", weight=0.5),
    RaisedRisk(REASSIGN, "Reassignment", "reassigned", weight=0.3),
    PossibleDuplicate(),
    Related(),
    VagueReport(),
    FilesToOpen(),
    FunctionToRead(),
    NotABug(),
]

KINDS = {kind.name: kind for kind in _ALL}
CLAIMS = {kind.name: kind for kind in _ALL if isinstance(kind, Claim)}
TARGETS = [kind.target for kind in _ALL if kind.target]


def configured_targets(settings: ModelSettings) -> list[Target]:
    """Gives what the heads predict, with a project's own names for its values."""
    return [target.configured(settings) for target in TARGETS]
