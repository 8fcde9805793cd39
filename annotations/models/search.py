"""The search index. `annotations.search.index` writes it, and `word_filter` reads it."""

from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from annotations.models.traces import Trace
from tenants.constraints import DatabaseRule, SameOrgKey, Storage
from tenants.models import Project, TenantModel


class IndexBacklog(TenantModel):
    """Traces that wait to be indexed. A row holds many, so that an import hardly notices."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    traces = ArrayField(models.BigIntegerField())
    created_at = models.DateTimeField(auto_now_add=True)


class WordOrder(TenantModel):
    """The order of a trace's words, for phrases: character n stands for `WordSet.hashes[n]`."""

    can_be_pointed_at = False

    trace = models.OneToOneField(Trace, models.CASCADE, primary_key=True, related_name="+")
    text = models.TextField()
    notes = models.TextField()
    text_words = models.IntegerField()  # the hashes after this many occur only in notes

    class Meta:
        constraints = [Storage(name="word_order_in_row", column="text", way="MAIN")]


class FindsWords(DatabaseRule):
    """A lookup that always uses the index. The planner underrates the cost of reading arrays."""

    def create(self, model: Any) -> str:
        return f"""
            CREATE FUNCTION {self.name}(integer[]) RETURNS bigint[]
            LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
            AS 'SELECT ARRAY(SELECT trace_id FROM {model._meta.db_table} WHERE hashes @> $1)'"""

    def drop(self, model: Any) -> str:
        return f"DROP FUNCTION {self.name}"


class WordSet(models.Model):
    """Which words a trace has, as hashes under its project's secret key.

    It stands outside row-level security, under which Postgres would not use its index. It holds no
    text, and is only read to narrow down traces, which are protected.
    """

    trace = models.OneToOneField(
        Trace, models.DO_NOTHING, primary_key=True, related_name="+", db_constraint=False
    )
    org_id = models.BigIntegerField()
    hashes = ArrayField(models.IntegerField())

    class Meta:
        indexes = [GinIndex(fields=["hashes"], name="word_hashes")]
        constraints = [
            SameOrgKey(name="word_set_trace_fk", field="trace", on_delete="CASCADE"),
            FindsWords(name="traces_with_words"),
            Storage(name="word_set_in_row", column="hashes", way="MAIN"),
        ]
