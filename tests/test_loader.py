import pickle

import pytest

from scrapekit_suite import DefinitionError, load
from tests.support import command

SCRIPT = "@main\nPopIntoVar text\n"
RULES = '{"start": "http://a.test/", "fields": {"name": "h1"}}'


def urls(definition):
    return [visit.url for visit in definition.starts()]


def error_of(*arguments, **options):
    with pytest.raises(DefinitionError) as raised:
        load(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("name", ["a.yaml", "a.yml", "a.json", "A.YAML"])
def test_crawl_files_are_told_by_their_name(write, name):
    assert load(write(name, RULES)).extract("<h1>a</h1>") == [{"name": "a"}]


def test_a_language_can_be_forced(write):
    assert load(write("a.txt", SCRIPT), language="scrapekit").extract("a") == [{"text": "a"}]


@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", RULES), ("a.json", '{"a": 1}'), ("a.json", "1")]
)
def test_a_file_that_fits_no_language_lists_them(write, name, text):
    said = str(error_of(write(name, text)))
    assert all(word in said for word in (".yaml", ".sk", "Skrapr", "data_def", ".js", ".py"))


def test_a_missing_file_or_a_folder_is_a_load_error(tmp_path):
    assert "No such file" in str(error_of(tmp_path / "a.yaml"))
    assert "directory" in str(error_of(tmp_path))


def test_broken_json_gives_its_place(write):
    assert "a.json:1:12: error: not valid JSON: a comma" in str(
        error_of(write("a.json", '{"start": 1,\n}'))
    )
    assert "too deeply" in str(error_of(write("a.json", "[" * 100_000)))


def test_another_charset_gives_its_place(write):
    error = error_of(write("a.yaml", "start: x\r\n# café".encode("cp1252")))
    assert "a.yaml:2:6: error: this file is not UTF-8" in str(error)


def test_a_huge_file_is_refused(write):
    assert "limit of 5 MiB" in str(error_of(write("a.yaml", b"#" * (5 * 2**20 + 1))))


def test_errors_pickle(write):
    error = error_of(write("a.yaml", b"\n\nfeilds: {}"))
    assert (pickle.loads(pickle.dumps(error)).line, error.line) == (3, 3)


def test_url_replaces_the_start_urls_and_their_hosts(write):
    definition = load(write("a.yaml", RULES), {"url": "HTTP://B.test/{1..2}#top"})
    assert urls(definition) == ["http://b.test/1", "http://b.test/2"]
    assert definition.start.hosts == {"b.test"}
    assert dict(next(definition.starts()).headers) == {}


@pytest.mark.parametrize("url", ["a.test", "file:///a", "http://", "http://a.test/{1..}", ""])
def test_a_bad_url_is_a_load_error(write, url):
    assert "<url>:1:1" in str(error_of(write("a.sk", SCRIPT), {"url": url}))


def test_url_file_as_people_save_it(write):
    listed = write(
        "urls.txt", "\ufeffhttp://a.test/1\r\n\r\n# no\r\n\thttp://b.test/2 \r\n".encode()
    )
    definition = load(write("a.sk", SCRIPT), {"url_file": str(listed)})
    assert urls(definition) == ["http://a.test/1", "http://b.test/2"]


def test_url_file_errors_name_their_lines(write):
    listed = write("urls.txt", "a.test\nhttp://a.test/\nhttp://a.test/2 http://a.test/3\n")
    error = error_of(write("a.sk", SCRIPT), {"url_file": listed})
    assert [problem.position.line for problem in error.problems] == [1, 3]
    assert "no URL" in str(error_of(write("a.sk", SCRIPT), {"url_file": write("none.txt", "#")}))


def test_bytes_are_decoded_as_a_browser_would(write):
    page = '<meta charset="koi8-r"><h1>Привет</h1>'.encode("koi8-r")
    assert load(write("a.yaml", RULES)).extract(page) == [{"name": "Привет"}]


def test_loading_and_extracting_do_not_import_scrapy(write, tmp_path):
    write("a.yaml", RULES)
    write("a.sk", SCRIPT)
    code = (
        "import sys, scrapekit_suite as suite\n"
        "assert suite.load('a.yaml').extract(b'<h1>a</h1>') and suite.load('a.sk').extract('a')\n"
        "print(sorted({'scrapy', 'twisted', 'playwright'} & set(sys.modules)))"
    )
    assert command("python", "-c", code, cwd=tmp_path).out == "[]\n"
