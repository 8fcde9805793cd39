"""Rules that Postgres enforces, written as constraints so that their migrations are generated."""

from typing import Any

from django.db import models


class DatabaseRule(models.BaseConstraint):
    """SQL that runs at the end of a migration, when every table that it names exists."""

    def __init__(self, *, name: str, **options: str) -> None:
        super().__init__(name=name)
        self.options = options

    def create(self, model: Any) -> str:
        raise NotImplementedError

    def drop(self, model: Any) -> str:
        raise NotImplementedError

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        schema_editor.deferred_sql.append(self.create(model))

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        """For a new table with a `db_default`, Django runs whatever this returns, even None."""
        self.constraint_sql(model, schema_editor)
        return "SELECT"

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return self.drop(model)

    def validate(self, *args: Any, **kwargs: Any) -> None:
        """Only the database can tell."""

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        return path, args, kwargs | self.options

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DatabaseRule) and self.deconstruct() == other.deconstruct()


class RowSecurity(DatabaseRule):
    """Only the current tenant's rows can be read or written, by the table's owner too."""

    def create(self, model: Any) -> str:
        table = model._meta.db_table
        # After a commit the setting reads '', which is no bigint.
        return f"""
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY {self.name} ON {table}
            USING (org_id = nullif(current_setting('app.org', true), '')::bigint)"""

    def drop(self, model: Any) -> str:
        table = model._meta.db_table
        return f"""
            DROP POLICY {self.name} ON {table};
            ALTER TABLE {table} DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY"""


class SameOrgKey(DatabaseRule):
    """A foreign key on (org, id): a row cannot point into another organization."""

    def create(self, model: Any) -> str:
        field = model._meta.get_field(self.options["field"])
        target = field.related_model._meta
        action = self.options["on_delete"]
        if action == "SET NULL":
            action += f' ("{field.column}")'
        return f"""
            ALTER TABLE {model._meta.db_table} ADD CONSTRAINT {self.name}
            FOREIGN KEY (org_id, "{field.column}")
            REFERENCES {target.db_table} (org_id, "{target.pk.column}")
            ON DELETE {action} DEFERRABLE INITIALLY DEFERRED"""

    def drop(self, model: Any) -> str:
        return f"ALTER TABLE {model._meta.db_table} DROP CONSTRAINT {self.name}"


class Storage(DatabaseRule):
    """How a column's large values are kept: MAIN within their row, or EXTERNAL as they are."""

    def create(self, model: Any) -> str:
        return self._set(model, self.options["way"])

    def drop(self, model: Any) -> str:
        return self._set(model, "EXTENDED")

    def _set(self, model: Any, way: str) -> str:
        table, column = model._meta.db_table, self.options["column"]
        return f'ALTER TABLE {table} ALTER "{column}" SET STORAGE {way}'


class Immutable(DatabaseRule):
    """Rows are inserted and, with their project, deleted; never updated."""

    def create(self, model: Any) -> str:
        table = model._meta.db_table
        return f"""
            CREATE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN RAISE integrity_constraint_violation
               USING MESSAGE = 'rows of {table} never change'; END $$;
            CREATE TRIGGER {self.name} BEFORE UPDATE ON {table}
            FOR EACH ROW EXECUTE FUNCTION {self.name}()"""

    def drop(self, model: Any) -> str:
        return f"DROP FUNCTION {self.name} CASCADE"


class ImmutableButForRemoval(Immutable):
    """Only the running job that removes a value may update rows, and only their `columns`."""

    def create(self, model: Any) -> str:
        table, columns = model._meta.db_table, f"'{{{self.options['columns']}}}'::text[]"
        return f"""
            CREATE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN
               IF to_jsonb(NEW) - {columns} = to_jsonb(OLD) - {columns} AND EXISTS (
                 SELECT FROM jobs_job WHERE kind = 'remove_value' AND state = 'running'
                 AND id = nullif(current_setting('app.removal', true), '')::bigint)
               THEN RETURN NEW; END IF;
               RAISE integrity_constraint_violation
               USING MESSAGE = 'rows of {table} never change'; END $$;
            CREATE TRIGGER {self.name} BEFORE UPDATE ON {table}
            FOR EACH ROW EXECUTE FUNCTION {self.name}()"""
