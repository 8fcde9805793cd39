from annotations.models import RewardModel, StepScores
from tests.access.rules import MANAGE, route


def model(scene, member):
    return {"pk": RewardModel.objects.create(project=scene.project, name="m").pk}


def scores(scene, member):
    made = model(scene, member)
    StepScores.objects.create(reward_model_id=made["pk"], trace=scene.trace, values=[])
    return made | {"trace": scene.trace.pk}


ROUTES = {
    "reward-models": route(GET=MANAGE, POST=MANAGE),
    "reward-model-new": route(GET=MANAGE, POST=MANAGE),
    "reward-model": route(model, GET=MANAGE, POST=MANAGE),
    "reward-model-edit": route(model, GET=MANAGE, POST=MANAGE),
    "reward-model-delete": route(model, POST=MANAGE),
    "reward-model-keep": route(scores, POST=MANAGE),
    "api-score-imports": route(GET=MANAGE, POST=MANAGE),
    "api-score-inputs": route(GET=MANAGE),
    "api-reward-models": route(GET=MANAGE, POST=MANAGE),
    "api-reward-model": route(model, GET=MANAGE, PATCH=MANAGE, DELETE=MANAGE),
    "api-reward-model-scores": route(model, GET=MANAGE),
    "api-reward-model-fetch": route(model, POST=MANAGE),
    "api-label-next": route(model, POST=MANAGE),
    "api-second-look": route(model, GET=MANAGE, POST=MANAGE),
    "api-second-look-keep": route(scores, POST=MANAGE),
}
