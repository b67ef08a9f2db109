import pytest

from scrapekit_suite import load
from scrapekit_suite.workbench.file import ChangedOnDiskError, DefinitionFile


@pytest.mark.parametrize("suffix", [".yaml", ".YML", ".json", ".sk", ".js", ".py"])
def test_a_new_file_starts_as_one_that_loads(tmp_path, suffix):
    file = DefinitionFile(str(tmp_path / "sites" / f"new{suffix}"), "http://localhost/a?b={c}")
    text, version = file.read()
    assert (version, file.path.exists()) == (None, False)
    file.save(text, version)
    assert not load(file.path).warnings


@pytest.mark.parametrize("form", [b"%s\n%s\n", b"%s\r\n%s\r\n", b"\xef\xbb\xbf%s\r\n%s", b"%s\r%s"])
def test_saving_keeps_the_form_the_mode_and_a_link(write, tmp_path, form):
    real = write("real.yaml", form % (b"a: 1", b"b: 2"))
    real.chmod(0o640)
    (link := tmp_path / "link.yaml").symlink_to(real)
    file = DefinitionFile(str(link), None)
    text, version = file.read()
    assert file.save(text.replace("2", "é"), version) == file.read()[1]
    assert real.read_bytes() == form % (b"a: 1", "b: é".encode())
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_file_that_has_appeared_or_changed_is_not_overwritten(tmp_path):
    file = DefinitionFile(str(tmp_path / "a.yaml"), None)
    for theirs in ("one", "two"):
        _, version = file.read()
        file.path.write_text(theirs)
        with pytest.raises(ChangedOnDiskError):
            file.save("mine", version)
        assert file.path.read_text() == theirs
