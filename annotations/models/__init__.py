from annotations.models.calibration import Round, RoundTrace
from annotations.models.imports import SavedMapping
from annotations.models.labels import Annotation, Kind, Revision, Source
from annotations.models.pay import Correction, CountedWork, PayDay, PayPeriod, Rate, ReviewTime
from annotations.models.quality import (
    Decision,
    Explanation,
    GoldResult,
    Guidelines,
    Quality,
    Review,
)
from annotations.models.questions import Question
from annotations.models.queue import (
    Assignment,
    Cursor,
    Labeler,
    PaidClock,
    Pause,
    Qualification,
    ReviewerLease,
    Stage,
    WorkTime,
)
from annotations.models.rules import ClientsSee, Consensus, Gate, Rules, SchemeVersion
from annotations.models.samples import Drawn, Sample, SamplePurpose, TraceChange, Unit
from annotations.models.scores import RewardModel, StepScores
from annotations.models.search import IndexBacklog, WordOrder, WordSet
from annotations.models.tally import Tally
from annotations.models.traces import (
    Batch,
    BatchState,
    Flag,
    Origin,
    Purpose,
    Reimport,
    Status,
    Trace,
    TraceBody,
)
from annotations.models.voidings import Voiding

__all__ = [
    "Annotation",
    "Assignment",
    "Batch",
    "BatchState",
    "ClientsSee",
    "Consensus",
    "Correction",
    "CountedWork",
    "Cursor",
    "Decision",
    "Explanation",
    "Flag",
    "GoldResult",
    "Guidelines",
    "IndexBacklog",
    "Kind",
    "Labeler",
    "Origin",
    "PaidClock",
    "Pause",
    "PayDay",
    "PayPeriod",
    "Purpose",
    "Qualification",
    "Quality",
    "Question",
    "Rate",
    "Reimport",
    "Review",
    "ReviewTime",
    "ReviewerLease",
    "Revision",
    "RewardModel",
    "Round",
    "RoundTrace",
    "Rules",
    "SavedMapping",
    "SchemeVersion",
    "Source",
    "Stage",
    "Status",
    "StepScores",
    "Tally",
    "Trace",
    "Drawn",
    "Gate",
    "Sample",
    "SamplePurpose",
    "TraceChange",
    "Unit",
    "TraceBody",
    "Voiding",
    "WordOrder",
    "WordSet",
    "WorkTime",
]
