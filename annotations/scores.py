"""Reading reward models' scores. They would bias a labeler, so only staff see them."""

from django.db.models import Q

from annotations.models import RewardModel, StepScores, Trace
from annotations.visibility import is_blind
from tenants.models import Membership
from tenants.roles import REVIEW

MOST_SHOWN = 5


def scores_on(member: Membership, trace: Trace) -> dict[str, list[float | None]]:
    """Those of the newest reward models, by name."""
    if member.role not in REVIEW or is_blind(member, trace):
        return {}
    rows = StepScores.objects.filter(trace=trace).order_by("-reward_model")[:MOST_SHOWN]
    return dict(rows.values_list("reward_model__name", "values"))


def gives_logits(model: RewardModel) -> bool:
    """One score outside 0 to 1 shows that none of them is a probability."""
    return model.scores.filter(Q(lowest__lt=0) | Q(highest__gt=1)).exists()
