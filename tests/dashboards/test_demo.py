from collections import Counter

from django.contrib.auth import authenticate

from analytics.models import Report
from annotations.models import Assignment, Batch, Labeler, Question, Review, Round, Source, Trace
from annotations.rules import rules_of
from annotations.work.queue import next_assignment
from jobs.models import Job
from jobs.runner import run
from judges.models import Target
from prmplatform.demo import create_demo
from tenants.models import Membership, Project, User
from tenants.rls import tenant


def test_the_demo_shows_a_vendors_work_and_leaves_some_to_do(db):
    [password] = (line.split()[-1] for line in create_demo() if "Password:" in line)
    assert authenticate(email="owner@demo.example", password=password)
    assert not User.objects.filter(is_simulated=False).exists()
    owner = Membership.objects.get(role="owner")
    with tenant(owner.org_id):
        assert Trace.objects.count() == 345
        assert set(Counter(t.status for t in Trace.objects.all())) == {
            "open",
            "final",
            "disputed",
            "flagged",
        }
        assert {t.purpose for t in Trace.objects.all()} == {"work", "gold", "practice", "test"}
        assert Trace.objects.filter(origin="adjudicated").exists()
        assert {"passed", "failed"} <= {row.qualification for row in Labeler.objects.all()}
        assert {row.decision for row in Review.objects.all()} == {
            "pending",
            "accepted",
            "sent_back",
        }
        assert [bool(q.answer) for q in Question.objects.order_by("pk")] == [False, True]
        assert Round.objects.get().places.filter(trace__status="disputed", trace__votes=4).exists()
        states = Batch.objects.filter(project__slug="order").order_by("pk")
        assert [batch.state for batch in states] == ["accepted", "rejected", "released", "open"]
        assert Review.objects.filter(from_client=True).exists()
        served = [
            next_assignment(rules_of(project), owner)
            for project in Project.objects.exclude(slug="target")
        ]
        assert [type(assignment) for assignment in served] == [Assignment] * 6
        judges = Source.objects.filter(kind="model").exclude(name="target panel")
        assert all(source.name.startswith("simulated-") for source in judges)
        figures = Target.objects.get().figures
        assert figures["state"] == "reached" and figures["panel_steps"]
        compared = Report.objects.get(kind="compare").job
        job = Job.objects.get(kind="triage")
        check = Report.objects.get(kind="labelers", project__slug="billing").job
    run(check.org_id, check.pk)
    run(job.org_id, job.pk)
    run(job.org_id, compared.pk)
    with tenant(owner.org_id):
        job.refresh_from_db()
        assert job.result["waiting_traces"] == 66 and len(job.result["curve"]) > 5
        compared.refresh_from_db()
        assert compared.result["differences"][1]["conclusion"].startswith(
            "demo-large has fewer wrong steps than demo-small"
        )
        check.refresh_from_db()
        flagged = [name for name, row in check.result["labelers"].items() if row["flags"]]
        assert flagged == ["careless@demo.example"]

    assert password not in "".join(create_demo())
    assert authenticate(email="owner@demo.example", password=password)
