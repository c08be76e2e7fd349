"""SQLite and no other service, unless DATABASE_URL and REDIS_URL say otherwise."""

import atexit
import os
import shutil
import tempfile

os.environ["COORDINATION_DATA_DIR"] = tempfile.mkdtemp(prefix="coordination-tests-")
os.environ.pop("COORDINATION_PUBLIC_URL", None)
atexit.register(shutil.rmtree, os.environ["COORDINATION_DATA_DIR"], ignore_errors=True)

from coordination.settings import *  # noqa: E402, F403
from coordination.settings import DATA_DIR, DATABASES  # noqa: E402

SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A test runs the job that it is about, when it chooses.
EMBEDDED_JOBS = False
GATEWAY_SWEEP_SECONDS = 0

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "coordination.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
