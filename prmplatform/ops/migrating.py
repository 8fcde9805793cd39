"""Django's `migrate`, without its slowest step.

After adding a model, a field, a constraint or an index, Django rebuilds the class of every related
model. All tenant tables are related, so that was most of a first start. Here an addition goes onto
the classes that are already built, as it does when Django loads models from their modules.
"""

from typing import Any
from unittest.mock import patch

from django.core.management import call_command
from django.db.migrations.state import ProjectState

_rebuild = ProjectState.reload_model


def apply_migrations() -> None:
    with patch.multiple(
        ProjectState, _append_option=_append_to_built_model, reload_model=_extend_or_rebuild
    ):
        call_command("migrate", verbosity=0, skip_checks=True)


def _append_to_built_model(
    state: ProjectState, app_label: str, model_name: str, option: str, addition: Any
) -> None:
    options = state.models[app_label, model_name].options
    options[option] = [*options[option], addition]
    setattr(state.apps.get_model(app_label, model_name)._meta, option, list(options[option]))


def _extend_or_rebuild(
    state: ProjectState, app_label: str, model_name: str, delay: bool = False
) -> None:
    if "apps" not in vars(state):
        return  # No class is built yet.
    wanted = state.models[app_label, model_name]
    model = state.apps.all_models[app_label].get(model_name)
    if model is None:
        state.apps.render_multiple([wanted])
        return
    built = {field.name for field in (*model._meta.local_fields, *model._meta.local_many_to_many)}
    added = [name for name in wanted.fields if name not in built]
    if len(added) == 1 and built < set(wanted.fields) and not wanted.fields[added[0]].primary_key:
        model.add_to_class(added[0], wanted.fields[added[0]].clone())
        state.apps.clear_cache()
    else:
        _rebuild(state, app_label, model_name, delay)
