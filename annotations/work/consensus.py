"""The label that a trace's votes agree on, as a revision."""

from typing import Any, NamedTuple

from annotations.models import Consensus, Kind, Rules, Trace
from annotations.revisions import NewRevision, get_source, record
from annotations.schemes import consensus


class CountingAnswer(NamedTuple):
    """One annotation that counts."""

    revision_pk: int
    content: dict[str, Any]


def agreed_revision(rules: Rules, trace: Trace, votes: list[CountingAnswer]) -> int | None:
    """The revision that holds the agreed label: a vote's own, where one says exactly that."""
    outside_share = trace.draw >= rules.overlap_share
    if len(votes) == 1 and (rules.consensus != Consensus.AGREE or outside_share):
        return votes[0].revision_pk
    rule: Any = rules.consensus
    content = consensus(
        rules.config,
        [vote.content for vote in votes],
        rule=rule,
        agree=rules.agree,
        adjudicate_edits=rules.adjudicate_edits,
    )
    if content is None:
        return None
    for vote in votes:
        if vote.content == content:
            return vote.revision_pk
    source = get_source(rules.project, Kind.CONSENSUS, "consensus")
    return record(source, rules.version, NewRevision(trace.pk, content)).revision_pk
