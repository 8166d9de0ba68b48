"""The embedded settings, in a data folder of the test run's own."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="kirto-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
_OUTSIDE = ("DATABASE_URL", "REDIS_URL", "OPENAI_", "ANTHROPIC_", "OTEL_", "EMAIL_", "KIRTO_GATE_CONFIG")
_OUTSIDE += ("KIRTO_FILES_URL", "AWS_")
for _name in [name for name in os.environ if name.startswith(_OUTSIDE)]:
    os.environ.pop(_name, None)
os.environ["KIRTO_DATA_DIR"] = _folder

from kirto_web.settings import *  # noqa: E402, F403

# A file, so that threads share it as they do in a server.
DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}  # noqa: F405
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each in-process client lists the whole bundle before its first request.
SERVESTATIC_USE_FINDERS = SERVESTATIC_USE_STATIC_ROOT = False
