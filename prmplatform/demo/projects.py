"""One project per mode, with traces left to label, and one each for triage and a target."""

from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from analytics.services import start_report
from annotations.guidelines.services import publish
from annotations.models import Decision, Purpose, Review
from annotations.pay.rates import set_rate
from annotations.quality_settings import change_settings
from annotations.rules import rules_of
from annotations.samples.services import draw_to_compare
from annotations.work import reviews
from annotations.work.gate import notice_change
from judges.services import set_suggestions, start_triage
from judges.target.services import set_target
from judges.target.update import update
from prmplatform.demo import teamwork
from prmplatform.demo.crew import Crew
from prmplatform.demo.invoices import FAR_APART, invoices
from prmplatform.demo.order import order
from prmplatform.demo.studio import Studio

GUIDELINES = """\
Judge each step by what the agent knew **at that moment**.

| Label | When |
| --- | --- |
| +1 Helps | It moves the task forward. Repairing an earlier mistake counts. |
| 0 Explores | It is reasonable but gains nothing, such as a first search that finds nothing. |
| -1 Harms | It misreads a result, breaks the shop's policy, or claims what no tool confirmed. |

Press `p` to read the policy in the system prompt. Add a note to the first harmful step.
"""


def support(crew: Crew) -> Studio:
    """The whole of quality control: practice, a test, gold, reviews and disputes."""
    studio = Studio(crew, "support", "Support agent: three labels", 0, preset="ternary", overlap=2)
    publish(crew.lead, studio.project, GUIDELINES)
    studio.set_aside(Purpose.PRACTICE, "double-order/demo-small")
    studio.set_aside(Purpose.TEST, "lost-parcel/demo-small", "new-address/demo-medium")
    studio.set_aside(Purpose.GOLD, "winter-bag/demo-large", "late-return/demo-medium")
    change_settings(crew.lead, studio.project, require_test=True, gold_rate=0.25, review_rate=1)
    studio.batch("First delivery", 2, slice(7))
    studio.batch("Second delivery", 9, slice(7, None))
    *qualified, careless = crew.labelers
    studio.work(careless, 3, slips=1)
    for member, traces, slips in zip(qualified, (11, 7, 5), (0.1, 0.5, 0.5), strict=True):
        studio.work(member, 3, slips=0)
        studio.work(member, traces, slips)
    change_settings(crew.lead, studio.project, review_rate=0.2)
    studio.adjudicate(1)
    _review(studio)
    studio.judge((0.08, 0.15, 0.25))
    return studio


def _review(studio: Studio) -> None:
    pending = Review.objects.filter(project=studio.project, decision=Decision.PENDING)
    *sound, unclear = pending.filter(assignment__trace__origin="agreed").order_by("pk")[:4]
    for review in sound:
        reviews.accept(studio.rules, studio.crew.reviewer, review.pk)
    comments = {"0": "Please say in a note why this step has its label."}
    reviews.send_back(
        studio.rules,
        studio.crew.reviewer,
        unclear.pk,
        comment="A note is missing.",
        step_comments=comments,
    )


def maths(crew: Crew) -> Studio:
    studio = Studio(crew, "maths", "Maths: first error", 1, preset="first_error", overlap=2)
    for member, traces, slips in zip(crew.labelers, (11, 5, 3, 2), (0, 0.3, 0.4, 0.6), strict=True):
        studio.work(member, traces, slips)
    studio.skip(crew.labelers[3], "I am not sure enough of probabilities.")
    studio.adjudicate(1)
    studio.judge((0.08, 0.15, 0.25))
    return studio


def coding(crew: Crew) -> Studio:
    studio = Studio(crew, "coding", "Coding agent: rate each step", 1, preset="per_step")
    studio.work(crew.labelers[1], 4, slips=0)
    studio.skip(crew.labelers[2], "The first result names a file that I cannot find.", flag=True)
    return studio


def travel(crew: Crew) -> Studio:
    studio = Studio(crew, "travel", "Travel assistant: rewrite steps", 2, preset="edit")
    studio.work(crew.labelers[0], 4, slips=0)
    return studio


def billing(crew: Crew) -> Studio:
    """Judges have labeled every trace and people a third; the panel orders the rest.

    One labeler is careless, and gets flagged.
    """
    name = "Billing agent: simulated judges and triage"
    studio = Studio(crew, "billing", name, 2, invoices(), preset="ternary")
    studio.judge((0.12, 0.14, 0.18, 0.22, 0.3))
    set_suggestions(crew.lead, studio.rules, "simulated-judge-a", studio.rules.blind_share)
    for member in crew.labelers[:3]:
        studio.work(member, 14, slips=0.08)
    teamwork.calibrate(studio, 3)
    teamwork.ask(studio, crew.labelers[1], "Does a lookup help even if the agent never uses it?")
    teamwork.ask(
        studio,
        crew.labelers[0],
        "The agent acts before it explains its plan. Does that count against this step?",
        answer="No. Judge what the step does, not how much the agent says about it.",
    )
    studio.click_through(crew.careless, 12)
    start_report(crew.lead, studio.project, "labelers", {})
    start_triage(crew.lead, studio.project, {})
    start_report(crew.lead, studio.project, "judges", {})
    start_report(crew.lead, studio.project, "best_of_n", {"source": "simulated-judge-a"})
    return studio


def certified(crew: Crew) -> Studio:
    """People label until 90% is proven, and a random sample of tasks that compares the agents."""
    name = "Billing agent: a simulated target and comparison"
    studio = Studio(crew, "target", name, 2, invoices(FAR_APART), preset="ternary")
    studio.judge((0.04, 0.05, 0.07))
    draw_to_compare(crew.lead, studio.project, 15)
    studio.work(crew.labelers[0], 45, slips=0)
    target = set_target(crew.lead, studio.project, 0.9, 0.95, [])
    studio.rules = rules_of(studio.project)
    for member in crew.labelers[:3] * 10:
        update(studio.project)  # as the worker would, which cannot see this transaction
        target.refresh_from_db()
        if target.figures["state"] == "reached":
            break
        studio.work(member, target.figures["waiting_traces"], slips=0)
    start_report(crew.lead, studio.project, "compare", {})
    start_report(crew.lead, studio.project, "delivery", {})
    return studio


def create_projects(crew: Crew) -> None:
    for build in (support, maths, coding, travel, billing, order, certified):
        studio = build(crew)
        studio.spread_over_days()
        notice_change(rules_of(studio.project))  # a target's hours follow from those days
        since = timezone.localdate() - timedelta(days=30)
        set_rate(crew.lead, studio.project, Decimal(30), "EUR", since)
        if studio.rules.overlap > 1:
            for kind, options in (
                ("agreement", {"pseudonyms": True}),
                ("errors", {}),
                ("judges", {}),
            ):
                start_report(crew.lead, studio.project, kind, options)
