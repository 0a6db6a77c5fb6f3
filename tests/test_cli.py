import runpy
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from curate.cli import main

EVERY_HELP = """
import sys
from curate.cli import COMMANDS, main

main(["--help"], standalone_mode=False)
assert "pydantic" not in sys.modules
for name in COMMANDS:
    main([name, "--help"], standalone_mode=False)
    heavy = {"pandas", "numpy", "torch", "sklearn", "matplotlib", "label_studio_sdk", "spacy"} & set(sys.modules)
    assert not heavy, (name, heavy)
"""


def test_help_imports_no_heavy_library():
    done = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_command_reference_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "command_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), (
        "Run scripts/command_reference.py."
    )


def test_american_spellings(curate):
    assert curate("anonymize", "--help").stdout.endswith(curate("anonymise", "--help").stdout[-500:])


def test_an_unexpected_error_quotes_no_data(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise ValueError("could not convert 'my name is Zed'")

    monkeypatch.setattr("curate.curation.cli.init.init_study", fail)
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert result.exit_code == 1
    assert "ValueError in init.py" in result.stderr and "Zed" not in result.output
