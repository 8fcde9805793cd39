"""A form that saves only what its user changed, so that a stale page undoes nobody's work."""

from typing import Any

from django import forms
from django.core import signing
from django.utils.translation import gettext as _

SHOWN = "shown"
Value = str | list[str]


def _plain(field: forms.Field, value: Any) -> Value:
    if isinstance(field.widget, forms.CheckboxSelectMultiple):
        return sorted(str(item) for item in field.prepare_value(value or []))
    return "" if value is None else str(value).strip()


class MergingForm(forms.Form):
    """`initial` is what is stored now; a hidden field brings back what the page showed.

    Ticks merge one by one. Where two people changed the same text, the second one is told.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields[SHOWN] = forms.CharField(
            required=False,
            widget=forms.HiddenInput,
            initial=lambda: signing.dumps(self._stored(), salt=SHOWN, compress=True),
        )

    def _stored(self) -> dict[str, Value]:
        fields = {name: field for name, field in self.fields.items() if name != SHOWN}
        return {name: _plain(field, self.initial.get(name)) for name, field in fields.items()}

    def full_clean(self) -> None:
        clashes = self._merge() if self.is_bound else {}
        super().full_clean()
        if self.is_bound:
            self.cleaned_data.pop(SHOWN, None)
        for name, theirs in clashes.items():
            text = _("Someone else has just changed this to “%s”. Save again to use your value.")
            self.add_error(name, text % theirs)

    def _merge(self) -> dict[str, str]:
        try:
            shown = signing.loads(self.data.get(SHOWN, ""), salt=SHOWN)
        except signing.BadSignature:
            return {}
        data: Any = self.data.copy()  # type: ignore[attr-defined]
        clashes = {}
        for name, now in self._stored().items():
            field = self.fields[name]
            sent = _plain(field, field.widget.value_from_datadict(data, self.files, name))
            if isinstance(now, list):
                was, ticked = set(shown.get(name, ())), set(sent)
                data.setlist(name, sorted((set(now) | (ticked - was)) - (was - ticked)))
            elif sent == shown.get(name):
                data[name] = now
            elif now not in (sent, shown.get(name)):
                clashes[name] = now
        data[SHOWN] = self.fields[SHOWN].initial()
        self.data = data
        return clashes
