"""Signing in. There is no public sign-up: accounts come from invitations and `adduser`."""

from typing import Any

import environ

_env = environ.Env()

AUTHENTICATION_BACKENDS = ["tenants.sessions.Backend"]
SESSION_ENGINE = "tenants.sessions"
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 2 * 3600

ACCOUNT_ADAPTER = "prmplatform.people.adapters.Accounts"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "PRM Platform: "
ACCOUNT_SESSION_REMEMBER = True
# A whole office signs in from one address at nine, so the tight limit is the one per account.
ACCOUNT_RATE_LIMITS = {"login": "300/m/ip", "login_failed": "30/m/ip,5/5m/key"}
# The server speaks no TLS itself, so an https address means that a proxy stands before it.
ALLAUTH_TRUSTED_PROXY_COUNT = _env.int(
    "PRM_PROXY_COUNT", int(_env.str("PRM_BASE_URL", "").startswith("https:"))
)

MFA_ADAPTER = "prmplatform.people.adapters.TwoStep"
MFA_FORMS = {"authenticate": "prmplatform.people.sign_ins.SecondStepForm"}
MFA_TOTP_ISSUER = "PRM Platform"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

SOCIALACCOUNT_ADAPTER = "prmplatform.people.adapters.SingleSignOn"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _issuer := _env.str("PRM_OIDC_ISSUER", ""):
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APP": {
            "provider_id": "sso",
            "name": _env.str("PRM_OIDC_NAME", "") or "single sign-on",
            "client_id": _env.str("PRM_OIDC_CLIENT_ID"),
            "secret": _env.str("PRM_OIDC_CLIENT_SECRET"),
            "settings": {
                "server_url": _issuer.rstrip("/"),
                "oauth_pkce_enabled": True,
                "verified_email": _env.bool("PRM_OIDC_TRUST_EMAIL", False),
            },
        }
    }
