"""What the review and adjudication pages post when a reviewer asks for other work."""

from django import forms

from tenants.pages import PageRequest


class MovingOnForm(forms.Form):
    after = forms.IntegerField(min_value=0, max_value=2**62, required=False)
    active_seconds = forms.FloatField(min_value=0, required=False)


def moving_on(request: PageRequest) -> tuple[int, float]:
    """The number of the work that they leave, and the time that they have not yet reported."""
    form = MovingOnForm(request.POST)
    form.is_valid()  # Whatever is not understood counts as missing.
    return form.cleaned_data.get("after") or 0, form.cleaned_data.get("active_seconds") or 0
