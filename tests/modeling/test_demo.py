import json

import pandas as pd

from curate.modeling.demo import RESULTS


def test_the_demo_goes_from_raw_posts_to_forecasts(curate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "curate-demo").mkdir()
    shown = curate("demo", "--authors", 30, "--posts", 300).stdout
    folder = tmp_path / "curate-demo-2"

    commands = " ".join(line.split()[2] for line in shown.splitlines() if line.startswith("$ curate"))
    assert commands == "init anonymise round pull agreement adjudicate pull release verify train predict"
    assert "floor: majority" in shown
    for name in list(RESULTS)[:3]:
        assert "Synthetic data" in (folder / name).read_text()
    assert json.loads((folder / "releases/1.0.0/manifest.json").read_text())["counts"]["labels"] == 930
    forecasts = pd.read_csv(folder / "predictions.csv")
    assert list(forecasts)[:3] == ["author", "label", "p_indicator"] and len(forecasts) == 10
    assert "already exists" in curate("demo", folder, fails=True).stderr
