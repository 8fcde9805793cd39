"""Simulated judges, whose truth is known: two good ones, and three who err together."""

import numpy as np

from annotations.models import Trace
from annotations.revisions import NewRevision, get_source, record_many
from annotations.rules import rules_of
from annotations.work.settle import settle_ids
from judges.panel.votes import Votes
from judges.replies import Judgement, ReplyStatus, stored_content
from tests.world import plain

STEPS = 4


def simulate(traces, kinds=3, seed=0):
    rng, size = np.random.default_rng(seed), traces * STEPS
    truth = rng.integers(kinds, size=size)
    if kinds == 2:
        truth = (np.arange(STEPS) >= rng.integers(STEPS + 1, size=(traces, 1))).ravel() + 0
    noise = np.repeat(rng.choice([0.03, 0.6], traces), STEPS)

    def judge(rate):
        return np.where(rng.random(size) < rate, rng.integers(kinds, size=size), truth)

    said = np.column_stack([judge(noise), judge(noise), judge(noise), *[judge(0.8)] * 3])
    return Votes(said, truth, np.full(traces, STEPS), np.arange(traces) // 2, kinds)


def judged_project(world, traces, labeled, preset="ternary", change=None):
    """The first `labeled` traces have the truth as their reference, after `change` if any."""
    project = world.project(preset, traces=[plain(f"t{i}", STEPS) for i in range(traces)])
    with world.tenant():
        rules = rules_of(project)
        scheme = rules.config.step_scheme
        votes, values = simulate(traces, len(scheme.labels)), list(scheme.by_value)
        if change:
            change(votes)
        pks = list(Trace.objects.order_by("pk").values_list("pk", flat=True))

        def write(kind, name, codes):
            answers = []
            for pk, row in zip(pks, codes.reshape(-1, STEPS), strict=False):
                found = Judgement(ReplyStatus.ANSWERED, reasons={0: "Because <b>."})
                found.labels = {step: values[code] for step, code in enumerate(row)}
                answers.append(NewRevision(pk, stored_content(rules.config, scheme, STEPS, found)))
            record_many(get_source(project, kind, name), rules.version, answers)

        for number, column in enumerate(votes.said.T):
            write("model", f"j{number}", column)
        write("reference", "reference", votes.truth[: labeled * STEPS])
        settle_ids(rules, pks)
    return project, votes
