import pytest

from scrapekit_suite import DefinitionError, ExtractionError, load

PROCESS = "def process(spider, body, url):\n    spider.save(body)\n"


@pytest.mark.parametrize(
    ("program", "line", "said"),
    [
        ("start_urls = ['a.test']", 1, "no process function"),
        ("x = 1\ndef process(:", 2, "not valid Python"),
        ("x = 1\nimport no_such_module", 2, "ModuleNotFoundError"),
        ("x = 1\nraise SystemExit(3)", 2, "SystemExit"),
        ("x = 1\ndef process(body): ...", 2, "it needs 3"),
        ("async def process(spider, body, url): ...", 1, "plain function"),
        ("def process(spider, body, url):\n    yield {}", 1, "plain function"),
        ("process = 1", 1, "not a callable"),
        (PROCESS + "process_context = 1", 1, "the last for its context"),
        (PROCESS + "threads = 0", 3, "threads: 0 is not a positive"),
        (PROCESS + "timeout = '5'", 3, "milliseconds"),
        (PROCESS + "cookie = 'a=1; b'", 3, "name=value"),
        (PROCESS + "logfile = 'no/such/folder.log'", 3, "folder does not exist"),
        (PROCESS + "start_urls = ['ftp://a.test/']", 3, "http://"),
        (PROCESS + "hosts = ['http://a.test/']", 3, "not a host"),
        ("from scrapekit_suite.cspider import CSpider\nCSpider().run()", 2, "__main__"),
    ],
)
def test_a_mistake_is_placed_and_explained(write, program, line, said):
    with pytest.raises(DefinitionError, match=said) as raised:
        load(write("a.py", program))
    assert raised.value.line == line


def test_an_argument_is_an_error_and_a_misspelt_option_a_warning(write):
    path = write("a.py", PROCESS + "useragent = 'x'\nurls = []")
    with pytest.raises(DefinitionError, match="no argument 'each'"):
        load(path, {"each": "x"})
    assert [found.hint for found in load(path).warnings] == ["did you mean 'user_agent'?"]


def test_a_file_as_people_save_it(write):
    text = "\ufeffstart_urls = 'A.test:81/x'\r\n" + PROCESS.replace("    ", "\t").replace(
        "\n", "\r\n"
    )
    definition = load(write("A.PY", text.encode()))
    assert [start.url for start in definition.starts()] == ["http://a.test:81/x"]
    assert definition.extract("a") == [{"value": "a"}]


def test_a_program_is_a_real_module_with_neighbours(write):
    write("neighbour_of_a_program.py", "WORD = 'a'")
    program = """
        from __future__ import annotations
        from dataclasses import asdict, dataclass
        from neighbour_of_a_program import WORD

        @dataclass
        class Row:
            word: str

        def process(spider, body, url, context):
            row = asdict(Row(WORD))
            spider.save(row)
            row["word"] = context
            spider.save(row)
    """
    assert load(write("a.py", program)).extract("") == [{"word": "a"}, {"word": None}]


def test_an_error_in_process_names_its_line(write):
    definition = load(write("a.py", PROCESS + "    spider.add_urls('a.test')"))
    with pytest.raises(ExtractionError, match=r"a\.py:3:5: process raised TypeError"):
        definition.extract("")
