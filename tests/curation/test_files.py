import pytest

from curate.curation.files import atomic_folder, refuse_overwrite, write_text
from curate.schemas import CurateError


def test_an_input_is_known_under_any_name(tmp_path):
    (source := tmp_path / "posts.csv").write_text("text")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("posts.csv", "soft.csv", "hard.csv"):
        with pytest.raises(CurateError, match="also an input"):
            refuse_overwrite(tmp_path / name, [source])


def test_a_folder_that_fails_midway_never_appears(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic_folder(tmp_path / "out") as folder:
        (folder / "half").write_text(f"{1 / 0}")
    assert not list(tmp_path.iterdir())


def test_a_private_file_is_its_owners_alone(tmp_path):
    write_text(tmp_path / "key", "secret", private=True)
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
