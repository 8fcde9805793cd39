import pytest

from tests.projects.helpers import BAD, GOOD
from tests.world import rated


@pytest.fixture
def voted(world):
    """t0 differs in its outcome, t1 in its steps, and t2 is agreed."""
    project = world.project("ternary", traces=3, overlap=2)
    for member, votes in (
        (world.labeler, [(GOOD, "success"), (GOOD, "success"), (BAD, "failure")]),
        (world.labeler2, [(GOOD, "failure"), (BAD, "success"), (BAD, "failure")]),
    ):
        for labels, outcome in votes:
            world.label(project, member, rated(*labels, outcome=outcome))
    return project
