"""Hypothesis profiles: `quick` is the default and seeded; `make test-long` chooses `long`."""

from hypothesis import HealthCheck, settings

from tests.effort import QUICK_EXAMPLES

settings.register_profile(
    "quick",
    max_examples=QUICK_EXAMPLES,
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long",
    settings.get_profile("quick"),
    max_examples=20 * QUICK_EXAMPLES,
    stateful_step_count=100,
    derandomize=False,
)
settings.load_profile("quick")
