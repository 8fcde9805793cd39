"""How many cases a test tries: few in CI, and many more under `make test-long`."""

from hypothesis import settings

QUICK_EXAMPLES = 50


def scaled(count):
    """`count` in a quick run, and as many times more as the chosen Hypothesis profile asks."""
    return count * settings().max_examples // QUICK_EXAMPLES


def examples(count, **options):
    """Hypothesis settings, for a test that needs more or fewer examples than the profile's."""
    return settings(max_examples=scaled(count), **options)
