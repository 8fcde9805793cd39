"""Random runs of everything that people do to work, against a model of the manual.

To add a feature, write its moves as rules of a `Base`, and add that class to `Machine`. A move
asks the model whether it is allowed, makes a `request`, and then updates the model. What must
always hold goes into `checks.py`. Random runs are short in CI, so add the move to `_tour` too.
With `-s`, the random test prints what its runs reached.
"""

import random

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, run_state_machine_as_test

from tests.effort import scaled
from tests.work.machine.base import ANSWERS, SAID, SPENT
from tests.work.machine.checks import CHECKS
from tests.work.machine.delivering import Delivering
from tests.work.machine.files import SECRETS, STATE, Files
from tests.work.machine.labeling import Labeling
from tests.work.machine.managing import RULES, Managing
from tests.work.machine.model import LABELERS, LEAD, LEASE, REVIEWER, Rules
from tests.work.machine.ruling import Ruling
from tests.work.machine.targets import Targets
from tests.work.machine.teamwork import Teamwork
from tests.work.machine.voiding import Voiding

# What a short random run seldom reaches.
DEEP = (
    *("disputed", "flagged", "decided dispute", "reopened decision", "configured during a dispute"),
    *("review: send_back", "rework", "revised answer", "answer to gold", "refused as Stale"),
    "export that withdraws rows",
    *("answered question", "closed round"),
    "value removed",
    *("target labeling", "target reached"),
    *("batch released", "batch withdrawn", "batch rejected", "batch accepted"),
    *("voided vote", "revise of a voided answer", "vote restored to a full trace"),
)


class Machine(Labeling, Ruling, Managing, Delivering, Files, Targets, Teamwork, Voiding):
    @initialize(
        rules=RULES,
        answers=st.tuples(ANSWERS, ANSWERS, ANSWERS),
        labels=st.sampled_from(list(STATE)),
        names=st.booleans(),
    )
    def begin(self, rules, answers, labels, names):
        """With work under way, so that a short run gets far."""
        self.export_options = {"labels": labels, "names": names}
        self.change_rules(self.projects[1], rules)
        for project in self.projects:
            self.import_traces(project, 0, count=3)
            for who, answer in zip(LABELERS, answers, strict=True):
                self.take_and_submit(project, who, answer, SPENT)
                self.check()
            self.export(project)
        self.reached["runs"] += 1

    @invariant()
    def check(self):
        for trace in self.traces():
            trace.notice_skips()
        with self.reading():
            for check in CHECKS:
                check(self)
        self.reached.update({"moves", *(trace.status for trace in self.traces())})


def _tour(m):
    """Yields after each move."""
    wrong, lucky, early = SAID[:3]
    yield m.begin(Rules(), (wrong, early, wrong), "final", False)
    p = m.projects[0]
    t0, t1, t2 = p.traces.values()
    for change in ("rename outcome", "score", "swap labels"):
        yield m.configure(p, change)
    yield m.send_back((t0, "bob"), REVIEWER, SPENT, None)
    yield m.take_and_submit(p, "bob", lucky, SPENT)
    yield m.submit_again((t0, "ann"), early, SPENT, old_tab=False)
    yield m.submit_again((t0, "ann"), wrong, SPENT, old_tab=True)
    yield m.open_to_decide(t0, LEAD, 0)
    yield m.decide_dispute(t0, LEAD, lucky, SPENT)
    yield m.correct((t0, "ann"), REVIEWER, SPENT, wrong, None)
    yield m.export(p)
    yield m.reopen(t0, LEAD)
    yield m.export(p)
    yield m.take_and_skip(p, "ann", flag=True)
    yield m.requeue(t1)
    yield m.take(p, "ann")
    yield m.draft((t1, "ann"), wrong, SPENT, old_tab=False)
    yield m.remove_value(p, SECRETS[0])
    yield m.wait(LEASE + 1, sweep=True)
    yield m.assign(t1, "bob")
    yield m.pause_or_resume(p, "bob")
    yield m.assign(t2, "bob")
    yield m.deactivate_or_reactivate("ann")
    yield m.import_traces(p, 2, count=4)
    yield m.undo((p, 0))
    yield m.make_gold(t2, wrong)
    for _ in range(4):
        yield m.take_and_submit(p, "cy", lucky, SPENT)
    yield m.change_rules(p, Rules(overlap=1))
    yield m.make_work(t2)
    yield m.remove(t1, with_labels=True)
    yield m.set_target(p, 0.9)
    yield m.import_traces(p, 6, count=2)
    yield m.take_and_skip(p, "cy", flag=True)
    for _ in range(5):
        yield m.take_and_submit(p, "cy", lucky, SPENT)
    yield m.set_target(p, 0.5)
    yield from _tour_of_voiding(m, p)
    yield m.remove_target(p)
    yield m.export(p)
    yield from _tour_of_teamwork(m, m.projects[1])
    yield from _tour_of_a_delivery(m)


def _tour_of_a_delivery(m):
    q, answer = m.projects[1], SAID[0]
    t0 = q.traces["t0"]
    yield m.decide_any(t0, LEAD, answer)
    yield m.move_in_or_out_of_batch(t0)
    for move in (m.accept_batch, m.release, m.withdraw_release, m.release):
        yield move(q)
    yield m.move_in_or_out_of_batch(t0)
    yield m.reject_batch(q, 1)
    yield m.release(q)
    yield m.take_and_submit(q, "bob", answer, SPENT)
    yield m.decide_any(t0, LEAD, answer)
    yield m.release(q)
    yield m.accept_batch(q)
    yield m.export(q)


def _tour_of_teamwork(m, q):
    _t0, t1, t2 = q.traces.values()
    yield m.change_guidelines(q)
    yield m.raise_overlap(t1, 3)
    yield m.start_round(t2)
    yield m.take(q, "cy")
    yield m.ask((t2, "cy"), SPENT)
    yield m.wait(LEASE + 1, sweep=True)
    yield m.take_and_submit(q, "bob", SAID[0], SPENT)
    yield m.answer((t2, "cy"))
    yield m.take_and_submit(q, "cy", SAID[0], SPENT)
    yield m.close_round(t2)
    yield m.make_agreed_label_gold(t2)


def _tour_of_voiding(m, p):
    """While a target is active, and also of someone who is deactivated."""
    voted = next(trace for trace in p.traces.values() if "cy" in trace.voters)
    yield m.void(p, "cy")
    yield m.submit_again((voted, "cy"), SAID[2], SPENT, old_tab=False)
    yield m.void(p, "ann")
    yield m.export(p)
    yield m.take_and_submit(p, LEAD, SAID[2], SPENT)
    for chosen in (0, 1, 0):
        yield m.undo_voiding(chosen)


def test_a_tour_of_the_rare_states_follows_the_manual(transactional_db):
    Machine.reached.clear()
    random.seed(0)  # which decides when gold is served
    machine = Machine()
    try:
        for _ in _tour(machine):
            machine.check()
    finally:
        machine.teardown()

    assert [state for state in DEEP if not Machine.reached[state]] == []


def test_whatever_people_do_the_product_follows_the_manual(transactional_db):
    Machine.reached.clear()

    # Shrinking would repeat a run hundreds of times. A failure prints its moves instead.
    few = settings(max_examples=6, phases=[Phase.generate])
    # In a longer series Hypothesis replays the starts of earlier runs, and expects the same states.
    # But which traces a sample draws depends on their keys, which differ from run to run.
    for _ in range(scaled(1)):
        run_state_machine_as_test(Machine, settings=few)

    print(*sorted(Machine.reached.items()), sep="\n")
