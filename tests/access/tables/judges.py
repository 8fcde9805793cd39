from annotations.revisions import NewRevision, get_source, record
from annotations.rules import rules_of
from jobs.models import Job
from judges.models import Judge, JudgeRun, PanelScore
from tests.access.rules import MANAGE, route


def judge(scene, member):
    source = get_source(scene.project, "model", "j")
    return {"pk": Judge.objects.create(project=scene.project, source=source).pk}


def run(scene, member):
    made = JudgeRun.objects.create(
        project=scene.project,
        judge_id=judge(scene, member)["pk"],
        job=Job.objects.create(project=scene.project, kind="judge"),
        version=rules_of(scene.project).version,
        prompt_version=1,
        trial=True,
    )
    return {"pk": made.pk}


def version(scene, member):
    made = JudgeRun.objects.get(**run(scene, member))
    Job.objects.filter(pk=made.job_id).update(state="cancelled")
    return {"pk": made.judge_id, "number": 1}


def two_versions(scene, member):
    return version(scene, member) | {"before": 1}


def triaged(scene, member):
    Job.objects.create(project=scene.project, kind="triage", state="succeeded")
    return {}


def score(scene, member):
    source, version = get_source(scene.project, "model", "panel"), rules_of(scene.project).version
    PanelScore.objects.create(
        project=scene.project,
        trace=scene.trace,
        revision_id=record(source, version, NewRevision(scene.trace.pk, {})).revision_pk,
        confidences=[],
        confidence=1,
        audit=False,
        doubted_steps=[],
    )
    return {"pk": scene.trace.pk}


ROUTES = {
    "judges": route(GET=MANAGE, POST=MANAGE),
    "judge-new": route(GET=MANAGE, POST=MANAGE),
    "judge": route(judge, GET=MANAGE, POST=MANAGE),
    "judge-edit": route(judge, GET=MANAGE, POST=MANAGE),
    "judge-delete": route(judge, POST=MANAGE),
    "judge-estimate": route(judge, GET=MANAGE),
    "judge-versions": route(judge, GET=MANAGE),
    "judge-use-version": route(version, POST=MANAGE),
    "judge-run": route(run, GET=MANAGE, POST=MANAGE),
    "triage": route(GET=MANAGE, POST=MANAGE),
    "triage-uphold": route(score, POST=MANAGE),
    "api-judges": route(GET=MANAGE, POST=MANAGE),
    "api-judge": route(judge, GET=MANAGE, PATCH=MANAGE, DELETE=MANAGE),
    "api-judge-runs": route(judge, GET=MANAGE, POST=MANAGE),
    "api-judge-estimate": route(judge, GET=MANAGE),
    "api-judge-versions": route(judge, GET=MANAGE),
    "api-judge-comparison": route(two_versions, GET=MANAGE),
    "api-judge-use-version": route(version, POST=MANAGE),
    "api-judge-providers": route(GET=MANAGE),
    "api-judge-prompt": route(GET=MANAGE),
    "api-judge-run": route(run, GET=MANAGE),
    "api-judge-resume": route(run, POST=MANAGE),
    "api-judge-replies": route(run, GET=MANAGE),
    "api-suggestions": route(GET=MANAGE, PUT=MANAGE),
    "api-triage": route(triaged, GET=MANAGE, POST=MANAGE),
    "api-panel-scores": route(GET=MANAGE),
    "api-doubts": route(GET=MANAGE),
    "api-uphold": route(score, POST=MANAGE),
}
