"""Settings that two people edit at once. The caller locks them before it reads `current`."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from rest_framework import serializers

from tenants.errors import Conflict, Invalid


class ExpectedField(serializers.DictField):
    def __init__(self) -> None:
        text = gettext_lazy(
            "Fields with the values that you last read. If one has changed since, nothing is "
            "saved and the answer is 409."
        )
        super().__init__(required=False, write_only=True, help_text=text)


def refuse_if_changed(current: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    if unknown := sorted(expected.keys() - current.keys()):
        text = _("There is no field “%(name)s” to compare.")
        raise Invalid({"expected": text % {"name": unknown[0]}})
    if changed := [name for name, value in expected.items() if current[name] != value]:
        raise Conflict(
            _("Nothing was saved: someone has changed these settings since you read them."),
            dict.fromkeys(changed, _("This has changed. Read it again.")),
        )


class MergingForm(forms.Form):
    """Remembers the values that it showed, so that it saves only what this person changed."""

    shown = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, initial: dict[str, Any], **options: Any) -> None:
        super().__init__(data, initial=initial | {"shown": initial}, **options)

    def own_changes(self, current: Mapping[str, Any]) -> dict[str, Any] | None:
        """Of a valid form. None if someone else has changed one of the same fields.

        The form then explains that, keeps what was typed, and can be sent again to replace theirs.
        """
        shown = self.cleaned_data["shown"]
        shown = {**current, **shown} if isinstance(shown, dict) else current
        changes = {
            name: self.cleaned_data[name]
            for name in current
            if self._differs(name, shown[name]) and self._differs(name, current[name])
        }
        clashes = [name for name in changes if shown[name] != current[name]]
        if not clashes:
            return changes
        data = self.data = {field.name: field.data for field in self}
        for name, value in {**current, "shown": dict(current)}.items():
            if name not in changes:
                data[name] = self.fields[name].prepare_value(value)
        self.add_error(
            None, _("Not saved: someone else changed these settings while you were editing.")
        )
        text = _("Someone else has set this to “%(value)s”. Save again to replace it with yours.")
        for name in clashes:
            self.add_error(name, text % {"value": self._as_shown(name, current[name])})
        return None

    def _differs(self, name: str, value: Any) -> bool:
        """Compared as the form shows the value, since that may round it."""
        field = self.fields[name]
        try:
            return bool(field.clean(field.prepare_value(value)) != self.cleaned_data[name])
        except (forms.ValidationError, TypeError, ValueError):
            return True

    def _as_shown(self, name: str, value: Any) -> Any:
        field = self.fields[name]
        choices = dict(getattr(field, "choices", ()))
        if choices and isinstance(value, list):
            return ", ".join(str(choices[one]) for one in value)
        return choices.get(value, "" if value is None else field.prepare_value(value))
