"""What a voiding would touch, in the same form from a request and from a job."""

from dataclasses import asdict
from datetime import datetime

from annotations.models import Source
from annotations.models.voidings import Voter
from annotations.work.voiding import reach_of, votes_of
from jobs import large
from jobs.models import Job
from tenants.models import Membership, Project

KIND = "void_preview"


def params_of(voter: Voter, since: datetime | None) -> large.Params:
    whose = "source" if isinstance(voter, Source) else "member"
    return {whose: voter.pk, "since": since and since.isoformat()}


def preview(
    by: Membership, project: Project, voter: Voter, since: datetime | None
) -> dict[str, int] | Job:
    """Many votes are counted by a job."""
    if large.are_many(votes_of(project, voter, None)):
        return large.start_once(KIND, project, by, params_of(voter, since))
    return asdict(reach_of(project, voter, since))


@large.handler
def run(by: Membership, project: Project, params: large.Params) -> dict[str, int]:
    voter: Voter = (
        Source.objects.get(pk=params["source"])
        if "source" in params
        else Membership.objects.get(pk=params["member"])
    )
    since = datetime.fromisoformat(params["since"]) if params["since"] else None
    return asdict(reach_of(project, voter, since))
