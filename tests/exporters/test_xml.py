import io
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.exporters.xml import XmlExporter


def exported(item, **options):
    exporter = XmlExporter(file := io.BytesIO(), **options)
    exporter.start_exporting()
    exporter.export_item(item)
    exporter.finish_exporting()
    return ElementTree.fromstring(file.getvalue())[0]


def test_odd_names_and_text_are_escaped():
    item = exported({"unit price": "a\0<b>", "1st": None, "größe": {"a:b": [1]}, 2: True})
    assert [(at.tag, at.text) for at in item.iter()][1:] == [
        ("unit_x0020_price", "a\\u0000<b>"),
        ("_x0031_st", None),
        ("größe", None),
        ("a_x003A_b", None),
        ("value", "1"),
        ("_x0032_", "true"),
    ]


_text = st.text(st.characters(exclude_categories=()), max_size=5)


@given(st.dictionaries(_text, _text | st.dictionaries(_text, _text)), st.booleans())
def test_any_item_is_well_formed_and_keeps_its_fields_apart(item, is_ascii):
    fields = exported(item, encoding="ascii" if is_ascii else "utf-8")
    assert len({field.tag for field in fields}) == len(item)
