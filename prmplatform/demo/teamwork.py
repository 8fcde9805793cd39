"""Questions, and a calibration round that waits for the lead's decisions."""

from annotations.models import Assignment
from annotations.work import questions, rounds
from annotations.work.queue import next_assignment
from prmplatform.demo.studio import Studio
from tenants.models import Membership


def calibrate(studio: Studio, traces: int) -> None:
    labelers, pks = studio.crew.labelers, rounds.draw(studio.project, traces)
    rounds.start(studio.rules, studio.crew.lead, "First round", pks, labelers)
    for member, slips in zip(labelers, (0, 0.3, 0.6, 0.9), strict=True):
        studio.work(member, traces, slips)


def ask(studio: Studio, member: Membership, text: str, answer: str = "") -> None:
    taken = next_assignment(studio.rules, member)
    if isinstance(taken, Assignment):
        asked = questions.ask(studio.rules, member, taken.pk, text, step=0)
        if answer:
            questions.answer(studio.rules, studio.crew.lead, asked.pk, answer)
