"""The apps, middleware, templates and REST conventions."""

from pathlib import Path

from csp.constants import NONE, SELF

_package = Path(__file__).resolve().parents[1]
# A wheel has templates and static files inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

INSTALLED_APPS = [
    "prmplatform.ops",
    "redaction",
    "live",
    "delivery",
    "exports",
    "judges",
    "analytics",
    "annotations",
    "jobs",
    "tenants",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "prmplatform.ops.middleware.observe",
    "django.middleware.security.SecurityMiddleware",
    "prmplatform.ops.compression.CompressScriptsAndStyles",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "tenants.rest.problems.everywhere",
    "prmplatform.ops.full_disk.guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "prmplatform.urls"
AUTH_USER_MODEL = "tenants.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
# Add a language here once `locale/` has its translation; half-translated pages help nobody.
LANGUAGES = [("en", "English")]
USE_I18N = len(LANGUAGES) > 1  # Looking up translations takes a twentieth of a page's time.
LOCALE_PATHS = [_assets / "locale"]

TEMPLATES = [
    {
        "BACKEND": "prmplatform.template_backend.Templates",
        "NAME": "django",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["tenants.template_tags", "annotations.template_filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "prmplatform.navigation.navigation",
            ],
        },
    }
]
FORM_RENDERER = "prmplatform.form_renderer.FormRenderer"
STATICFILES_DIRS = [_assets / "static"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Where reports read which tasks an export trains on.
TRAINING_EXPORTS = "exports.training"
# Where the labeling page reads what a client said against a trace's label.
STANDING_OBJECTION = "delivery.selectors.standing_objection"

# Each handler takes a `jobs.runner.Run` and returns the job's result.
JOB_KINDS = {
    "import": "annotations.importing.traces.run",
    "label_import": "annotations.importing.labels.run",
    "undo": "annotations.importing.undo.run",
    "undo_preview": "annotations.importing.undo.run_preview",
    "resettle": "prmplatform.projects.services.resettle",
    "bulk": "annotations.assigning.bulk.run",
    "bulk_preview": "annotations.assigning.previews.run",
    "sample": "annotations.samples.drawing.run",
    "void_preview": "prmplatform.recall.previews.run",
    "void": "prmplatform.recall.services.run_void",
    "undo_void": "prmplatform.recall.services.run_undo",
    "forecast": "annotations.pay.sums.run",
    "export": "exports.build.run",
    "report": "analytics.build.run",
    "judge": "judges.runs.run",
    "target": "judges.target.update.run",
    "triage": "judges.triage.run",
    "score_import": "scoring.importing.run",
    "score_fetch": "scoring.fetching.run",
    "label_next": "scoring.label_next.run",
    "second_look": "scoring.second_look.run",
    "remove_value": "redaction.removing.run",
    "erase": "prmplatform.projects.erase.run",
}
