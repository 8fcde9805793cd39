"""The label that a trace's votes agree on, as a revision."""

from typing import Any, NamedTuple

from annotations.models import Consensus, Kind, Revision, Rules, SchemeVersion, Trace
from annotations.revisions import NewRevision, get_source, record
from annotations.schemes import StoredAnswer, consensus


class CountingAnswer(NamedTuple):
    """One annotation that counts."""

    revision_pk: int
    content: StoredAnswer
    version_pk: int | None = None  # looked up when it is needed and not given


def agreed_revision(rules: Rules, trace: Trace, votes: list[CountingAnswer]) -> int | None:
    """The revision that holds the agreed label: a vote's own, where one says exactly that."""
    outside_share = trace.draw >= rules.overlap_share
    if len(votes) == 1 and (rules.consensus != Consensus.AGREE or outside_share):
        return votes[0].revision_pk
    rule: Any = rules.consensus
    version, answers = _under_one_version(rules, votes)
    content = consensus(
        version.history.config,
        answers,
        rule=rule,
        agree=rules.agree,
        adjudicate_edits=rules.adjudicate_edits,
    )
    if content is None:
        return None
    for vote, answer in zip(votes, answers, strict=True):
        if answer == content:
            return vote.revision_pk
    source = get_source(rules.project, Kind.CONSENSUS, "consensus")
    return record(source, version, NewRevision(trace.pk, content)).revision_pk


def _under_one_version(
    rules: Rules, votes: list[CountingAnswer]
) -> tuple[SchemeVersion, list[StoredAnswer]]:
    made_under = {vote.revision_pk: vote.version_pk for vote in votes if vote.version_pk}
    if len(made_under) < len(votes):
        revisions = Revision.objects.filter(pk__in=[vote.revision_pk for vote in votes])
        made_under = dict(revisions.values_list("pk", "version_id"))
    version, newest = rules.version, max(made_under.values(), default=0)
    if newest > version.pk:  # saved, and voted under, since `rules` was read
        version = SchemeVersion.objects.get(pk=newest)
    carrier = version.history.carrier
    return version, [carrier(made_under[vote.revision_pk]).answer(vote.content) for vote in votes]
