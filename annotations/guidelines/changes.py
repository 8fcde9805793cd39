"""What is new in the guidelines for one person."""

from dataclasses import dataclass

from django.http import Http404
from django.utils.safestring import SafeString
from rapidfuzz.distance import Levenshtein

from annotations.display.opinions import word_diff
from annotations.guidelines.services import versions_of
from annotations.models import Guidelines
from annotations.quality_settings import quality_of
from tenants.models import Membership, Project

MOST_NOTES = 20


@dataclass
class Passage:
    """Neighbouring lines that changed."""

    heading: str  # the nearest one above them
    before: str
    after: str

    @property
    def html(self) -> SafeString:
        return word_diff(self.before, self.after)


@dataclass
class Changes:
    version: Guidelines  # in force
    since: int  # the last version that they knew, or else the one before; 0 for none
    acknowledged: bool
    notes: list[str]
    passages: list[Passage]


def passages(old: str, new: str) -> list[Passage]:
    before, after = old.splitlines(), new.splitlines()
    found: list[Passage] = []
    heading, follows_a_change = "", False
    for run in Levenshtein.opcodes(before, after):
        gone, come = before[run.src_start : run.src_end], after[run.dest_start : run.dest_end]
        if run.tag != "equal":
            if not follows_a_change:
                found.append(Passage(heading, "", ""))
            found[-1].before += "".join(f"{line}\n" for line in gone)
            found[-1].after += "".join(f"{line}\n" for line in come)
        follows_a_change = run.tag != "equal"
        heading = next((line.strip("# ") for line in come[::-1] if line.startswith("#")), heading)
    return [one for one in found if (one.before + one.after).strip()]


def changes_for(member: Membership, project: Project) -> Changes:
    quality = quality_of(project)
    if (version := quality.guidelines) is None:
        raise Http404
    known = quality.unacknowledged.get(str(member.pk))
    since = version.number - 1 if known is None else known
    versions = versions_of(project)
    old = versions.filter(number=since).values_list("text", flat=True).first() or ""
    newer = versions.filter(number__gt=since, number__lte=version.number).exclude(note="")
    notes = list(newer.values_list("note", flat=True)[:MOST_NOTES])
    return Changes(version, since, known is None, notes[::-1], passages(old, version.text))
