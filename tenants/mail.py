from django.conf import settings


def sends_mail() -> bool:
    """Whether the operator has named a mail server."""
    return not settings.EMAIL_BACKEND.endswith(("console.EmailBackend", "dummy.EmailBackend"))
