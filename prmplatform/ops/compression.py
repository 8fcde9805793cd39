"""Our own scripts and styles are most of a first page's weight, so they travel compressed."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

# Not the vendored libraries: they are large, and anyone could have them compressed over and over.
FOLDERS = ("css/", "js/")


class CompressScriptsAndStyles(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_ours = request.path.startswith(tuple(f"{settings.STATIC_URL}{f}" for f in FOLDERS))
        if not is_ours or response.status_code != 200:
            return response
        # Compression makes the ETag weak, which WhiteNoise never matches. Last-Modified serves.
        del response["ETag"]
        return super().process_response(request, response)
