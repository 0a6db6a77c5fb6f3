"""Label Studio's own environment. It pins an old numpy, so it cannot share curate's."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Final

from filelock import FileLock
from platformdirs import user_data_path

from curate.schemas import CurateError

SERVER_VERSION: Final = "1.23.2"
DATABASE: Final = "label_studio.sqlite3"

_SAFE = {
    "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
    "ALLOWED_HOSTS": "127.0.0.1,localhost",
    "COLLECT_ANALYTICS": "false",
    "CONVERTER_DOWNLOAD_RESOURCES": "false",
    "CORS_ALLOW_ALL_ORIGINS": "false",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "LOCAL_FILES_SERVING_ENABLED": "false",
    "OMP_NUM_THREADS": "1",
    "SENTRY_DSN": "",
}
# Label Studio reads bare names such as HOST and DEBUG, so it inherits nothing else.
_INHERITED = (
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "USERPROFILE",
    "LOCALAPPDATA",
)


def home() -> Path:
    """Where the environment and the migrated database are kept. `CURATE_STUDIO_DIR` moves them."""
    root = Path(os.environ.get("CURATE_STUDIO_DIR") or user_data_path("curate"))
    return root.absolute() / f"label-studio-{SERVER_VERSION}"


def template() -> Path:
    """An empty, migrated database. Copying it saves each server most of a minute."""
    return home() / "template.sqlite3"


def _python() -> Path:
    return home() / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def is_installed() -> bool:
    """The template is made last, so an install that was interrupted does not count."""
    return template().exists() and _python().exists()


def server_command() -> list[str]:
    """What runs a server, in the folder and with the variables of `server_environment`."""
    return [str(_python()), "-I", str(Path(__file__).with_name("serve.py"))]


def server_environment(folder: Path) -> dict[str, str]:
    """The variables of a server that keeps everything, even its temporary files, in `folder`."""
    (folder / "tmp").mkdir(exist_ok=True)
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    own = dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(folder / "tmp"))
    return inherited | _SAFE | own | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder)}


def install() -> Path:
    """Install the server with venv and pip, unless that is done, and return its folder."""
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "install.lock"):
        if is_installed():
            return home()
        template().unlink(missing_ok=True)
        log = home() / "install.log"
        with log.open("w") as output, tempfile.TemporaryDirectory(dir=home()) as scratch:

            def run(step: str, command: list[str], environment: dict[str, str] | None = None) -> None:
                done = subprocess.run(
                    command, input=b"{}", stdout=output, stderr=output, cwd=scratch, env=environment
                )
                if done.returncode:
                    raise CurateError(f"Could not {step}. See {log}, then run `curate studio install` again.")

            run(
                "make an environment for Label Studio",
                [sys.executable, "-m", "venv", "--clear", str(home() / "env")],
            )
            pip = [str(_python()), "-I", "-m", "pip", "install", "--no-compile", "--no-input"]
            run("install Label Studio", [*pip, f"label-studio=={SERVER_VERSION}"])
            run("prepare Label Studio's database", server_command(), server_environment(Path(scratch)))
            # The database alone: the key that signs logins lies beside it, and each server must make its own.
            shutil.move(Path(scratch, DATABASE), template())
    return home()
