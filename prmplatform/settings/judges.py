"""Calls to model judges. `docs/judges.md` states these."""

import environ

_env = environ.Env()

PRM_JUDGE_MAX_CONCURRENCY = _env.int("PRM_JUDGE_MAX_CONCURRENCY", 16)
PRM_JUDGE_RETRIES = _env.int("PRM_JUDGE_RETRIES", 3)
PRM_JUDGE_TIMEOUT_SECONDS = _env.float("PRM_JUDGE_TIMEOUT_SECONDS", 300)
PRM_JUDGE_RATE_LIMIT_SECONDS = _env.float("PRM_JUDGE_RATE_LIMIT_SECONDS", 300)
