"""Locks by name, for work that has no row to lock. Each is held until its transaction ends."""

from tenants.prepared import run


def take_lock(name: str, *, wait: bool = True) -> bool:
    """False if someone else holds it, which can only be without `wait`."""
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    [(taken,)] = run(f"SELECT {function}(hashtextextended(%s, 0))", [name])
    return wait or bool(taken)
