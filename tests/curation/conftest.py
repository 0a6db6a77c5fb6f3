import pandas as pd
import pytest

from curate.curation.study import init_study


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """Make a study of invented posts that look de-identified: post N is by author N // `each`, a day apart."""

    def make(posts=12, each=3, texts=None, **settings):
        settings = {"annotators": ["ana", "ben", "chi"], "experts": ["dee"], **settings}
        study = init_study(tmp_path_factory.mktemp("study"), **settings)
        numbers = range(posts)
        table = pd.DataFrame(
            {
                "id": [f"post-{number:016x}" for number in numbers],
                "author": [f"author-{number // each:016x}" for number in numbers],
                "created_at": pd.date_range("2021-03-01", periods=posts, tz="UTC"),
                "community": ["garden" if number % 4 else "kitchen" for number in numbers],
                "text": [(texts or {}).get(number, f"Repotted plant {number} today.") for number in numbers],
            }
        )
        study.add_posts(table)
        return study

    return make
