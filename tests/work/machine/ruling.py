"""The moves of reviewers, and of a lead who reviews or decides."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from annotations.models import Review
from annotations.models import Trace as TraceRow
from annotations.work import decisions, reviews
from annotations.work.editions import edition_of
from tests.work.machine.base import ANSWERS, SECONDS, Base, one_of
from tests.work.machine.model import LEAD, LEASE, REVIEWER

RULERS = one_of(lambda machine: machine.present([REVIEWER, LEAD]))


def on_a_trace(is_fit=lambda trace: True, **strategies):
    """A rule that gets a `trace`."""

    def fit(machine):
        return list(filter(is_fit, machine.traces()))

    return lambda move: precondition(fit)(rule(trace=one_of(fit), **strategies)(move))


def _reviews(machine):
    """Mostly those that wait: the others are reviewed from a page that is out of date."""
    found = [(t, who, own.review) for t in machine.traces() for who, own in t.work.items()]
    waiting = [(trace, who) for trace, who, review in found if review == "waiting"]
    return 3 * waiting + [(trace, who) for trace, who, review in found if review]


def on_a_review(**more):
    strategies = {"vote": one_of(_reviews), "who": RULERS, "seconds": SECONDS, **more}
    return lambda move: precondition(_reviews)(rule(**strategies)(move))


def _basis(trace):
    return trace.votes, trace.decision, trace.reference, trace.flag


def _open_then_edition(rules, member, pk, seconds):
    decisions.hold(rules, member, pk, seconds)
    return edition_of(rules, TraceRow.objects.get(pk=pk))


class Ruling(Base):
    def _may_decide(self, trace, who):
        """Call it last: it is about the moment of the next request."""
        return trace.may_rule(who) and not trace.is_held_against(who, self.now + 1)

    def _report(self, trace, who, seconds):
        opened_at = trace.pages[who][0] if who in trace.pages else self.now
        is_paid = who in trace.pages and trace.may_rule(who)
        return self.report(who, seconds, opened_at, is_paid=is_paid)

    @on_a_trace(lambda trace: trace.voters, who=RULERS, seconds=SECONDS)
    def open_to_decide(self, trace, who, seconds):
        args = (trace.pk, self._report(trace, who, seconds))
        allowed = self._may_decide(trace, who)
        if edition := self.request(who, trace.project, _open_then_edition, *args, allowed=allowed):
            opened_at = trace.pages[who][0] if who in trace.pages else self.now
            trace.pages[who] = (opened_at, edition, _basis(trace))
            trace.deciders[who] = self.now + LEASE

    @on_a_trace(lambda trace: trace.pages, who=RULERS, seconds=SECONDS)
    def leave_undecided(self, trace, who, seconds):
        self.request(
            who, trace.project, decisions.let_go, trace.pk, self._report(trace, who, seconds)
        )
        trace.deciders.pop(who, None)

    @on_a_trace(
        lambda trace: trace.status in ("disputed", "flagged") or trace.pages,
        who=RULERS,
        answer=ANSWERS,
        seconds=SECONDS,
    )
    def decide_dispute(self, trace, who, answer, seconds):
        self._decide(trace, who, answer, seconds)

    @on_a_trace(who=RULERS, answer=ANSWERS)
    def decide_any(self, trace, who, answer):
        self._decide(trace, who, answer, 0)

    def _decide(self, trace, who, answer, seconds):
        project = trace.project
        answer = project.wording.fit(answer)
        args = (trace.pk, project.wording.write(answer), "", self._report(trace, who, seconds))
        allowed, edition = self._may_decide(trace, who), None
        if allowed and who in trace.pages:
            _opened_at, edition, basis = trace.pages[who]
            is_blind = basis != _basis(trace) and answer != trace.decision
            allowed = False if is_blind else None
        options = {"based_on": edition, "allowed": allowed}
        if self.request(who, project, decisions.adjudicate, *args, **options):
            self.reached["decided dispute"] += trace.status == "disputed"
            trace.decide(who, answer)
            trace.clear_flag()
            self._close(trace, who)

    def _close(self, trace, who):
        trace.deciders.clear()
        trace.pages.pop(who, None)

    @on_a_trace(lambda trace: any(said[0] == "adjudication" for said in trace.history), who=RULERS)
    def reopen(self, trace, who):
        allowed = bool(trace.decision) and self._may_decide(trace, who)
        if self.request(who, trace.project, decisions.reopen, trace.pk, allowed=allowed):
            self.reached["reopened decision"] += 1
            trace.decision = None

    @on_a_trace(answer=ANSWERS)
    def set_reference(self, trace, answer):
        wording, allowed = trace.project.wording, self._may_decide(trace, LEAD)
        args = (trace.pk, wording.write(wording.fit(answer)))
        if self.request(LEAD, trace.project, decisions.set_reference, *args, allowed=allowed):
            trace.set_reference(wording.fit(answer))
            self._close(trace, LEAD)

    def _review(self, vote, who, seconds, service, *args, allowed=lambda: True, **details):
        """Opens the labeler's latest review, and then calls `service`."""
        trace, labeler = vote
        own, project = trace.work[labeler], trace.project
        with self.reading():
            pk = Review.objects.filter(assignment=own.pk).latest("pk").pk
        may = own.review == "waiting" and trace.purpose == "work"
        may = may and who != labeler and labeler not in trace.voided and trace.may_rule(who)
        is_open = self.request(who, project, reviews.hold, pk, allowed=may and None)
        # An earlier visit may have left time to be paid.
        opened_at = self.now if is_open else own.served_at
        details["active_seconds"] = self.report(who, seconds, opened_at, is_paid=bool(is_open))
        done = self.request(who, project, service, pk, *args, allowed=may and allowed(), **details)
        if done:
            own.review = service.__name__
            self.reached[f"review: {service.__name__}"] += 1
        return done

    @on_a_review()
    def accept(self, vote, who, seconds):
        self._review(vote, who, seconds, reviews.accept)

    @on_a_review(answer=ANSWERS, choice=st.sampled_from([None, "keep", "replace"]))
    def correct(self, vote, who, seconds, answer, choice):
        trace, labeler = vote
        wording = trace.project.wording
        answer, keeps = wording.fit(answer), trace.decision and choice == "keep"

        def allowed():
            is_unaware = trace.decision and not choice
            is_change = answer != wording.asked(trace.answers[labeler])
            return is_change and not is_unaware and bool(keeps or self._may_decide(trace, who))

        args = (reviews.correct, wording.write(answer))
        if self._review(vote, who, seconds, *args, if_decided=choice, allowed=allowed):
            if keeps:
                trace.history.add(("human", labeler, answer))
            else:
                trace.decide(who, answer)

    @on_a_review(choice=st.sampled_from(["keep", None]))
    def send_back(self, vote, who, seconds, choice):
        trace, labeler = vote
        details = {"comment": "Again", "if_decided": choice}
        details["allowed"] = lambda: bool(choice or not trace.decision)
        if self._review(vote, who, seconds, reviews.send_back, **details):
            own = trace.work[labeler]
            own.stage = "returned" if trace.project.may_work(labeler) else "expired"
            own.changes += 1
            trace.voters.remove(labeler)
