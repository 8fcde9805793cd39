"""Who may read each text that people write. Every box for such a text names its audience.

| Text | Besides leads |
| --- | --- |
| Step notes, edit reasons, text answers | Whoever may see the label: reviewers and clients |
| The reason of a decision or a reference | Reviewers, and the labelers of that trace |
| A review's comments | Reviewers, and the labeler whose work it is |
| A client's comments on a trace | Clients; after a rejection, reviewers and that trace's labelers |
| The note of a release, the reason of a rejection | Clients |
| The reason of a skip or a flag | Its writer |
| A question and its answer | The labeler who asked |
| The reason of a pause | The paused person |
| The explanation of a practice trace | Labelers who have answered it |

All but the first two have routes of their own, which admit only these people. A reason travels with
its revision, so whatever shows one asks here.
"""

from annotations.models import Review, Revision
from tenants.models import Membership
from tenants.roles import LABEL, REVIEW


def reads_reasons(member: Membership) -> bool:
    """On a trace's page, and so in the files that they can download."""
    return member.role in REVIEW


def commented_on(revision: Revision) -> int | None:
    """The labeler to whom a reason was written, if it is the comment of a reviewer's correction."""
    reviews = Review.objects.filter(correction=revision)
    return reviews.values_list("member_id", flat=True).first() if revision.reason else None


def reason_for_labeler(member: Membership, revision: Revision) -> str:
    """For someone who has labeled the revision's trace."""
    is_theirs = member.role in LABEL and commented_on(revision) in (None, member.pk)
    return revision.reason if is_theirs else ""
