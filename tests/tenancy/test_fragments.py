import pytest
from django.urls import reverse

from tenants.fragments import address_of


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("project", ["acme", "7"]),
        ("trace", ["acme", "demo", 7]),
        ("trace", ["acme", "demo", "7"]),
        ("trace", ["987654321", "987654321", 0]),
        ("judge-use-version", ["acme", "demo", 987654321, 2]),
    ],
)
def test_a_kept_address_is_the_one_that_django_makes(name, args):
    assert address_of(name, *args) == reverse(name, args=args)
