from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse

from tenants.disk import disks

FULL_BYTES = 1 << 20


def healthz(request: HttpRequest) -> JsonResponse:
    """Whether this web server can do its work. People can still label while space is low."""
    space = disks()
    if space["data"].free < FULL_BYTES:
        return JsonResponse({"status": "the disk is full"}, status=503)
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    if not all(disk.has_room() for disk in space.values()):
        return JsonResponse({"status": "the disk is almost full, so uploads are refused"})
    return JsonResponse({"status": "ok"})
