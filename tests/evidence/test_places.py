import json

import pytest

from unfence import try_parse


def marked(answer, source):
    """The source, with each value's number in the answer after its place."""
    evidence = try_parse(json.dumps(answer), source=source).evidence.values()
    ends = sorted((each.source.end, number) for number, each in enumerate(evidence) if each.source)
    for end, number in reversed(ends):
        source = f"{source[:end]}<{number}>{source[end:]}"
    return source


ITEM_FIRST = [{"item": "Bolt", "count": 3}, {"item": "Nut", "count": 3}]
COUNT_FIRST = [{"count": 3, "item": "Bolt"}, {"count": 3, "item": "Nut"}]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (ITEM_FIRST, "Invoice 3 of 7 / Bolt<0> 3<1> / Nut<2> 3<3>"),
        (COUNT_FIRST, "Invoice 3 of 7 / Bolt<1> 3<0> / Nut<3> 3<2>"),
        (COUNT_FIRST, "Invoice 3\r\nBolt<1>      3<0>\r\nNut<3>       3<2>"),
        (ITEM_FIRST, "3<1> x Bolt<0>, 3<3> x Nut<2>"),
        (ITEM_FIRST, "Order 3: Bolt<0> qty 3<1>, Nut<2> qty 3<3>"),
        (ITEM_FIRST, "Nut<2> 3<3>\nBolt<0> 3<1>"),
        (ITEM_FIRST, "Bolt and Nut\nPage 3\nBolt 4\nBolt<0> 3<1>\nNut<2> 3<3>"),
        (ITEM_FIRST, "Item: Bolt<0>\nColour: grey\nCount: 3<1>\nItem: Nut<2>\nColour: grey\nCount: 3<3>"),
        ([["Bolt", 3], ["Nut", 3]], "Invoice 3\nBolt<0> 3<1>\nNut<2> 3<3>"),
        ({"number": 3, "rows": ITEM_FIRST}, "Invoice 3<0>\nBolt<1> 3<2>\nNut<3> 3<4>"),
        ({"rows": ITEM_FIRST, "total": 3}, "Invoice 3\nBolt<0> 3<1>\nNut<2> 3<3>\nTotal 3<4>"),
        ({"age": 36, "name": "Ada"}, "Bob is 36.\nAda<1> is 36<0>."),
        (["he", "Tom", "he"], "Then he<0> saw that he knew Tom<1>, and he<2> waved."),
        (["He", "he"], "As he said: He<0> came, and he<1> left."),
        (["Tom", "Tom"], "Tom<0><1> alone."),
        ({"people": ["Bob"], "places": ["Rome"]}, "In Rome<1>, Bob<0> thought of Rome."),
        (
            [{"name": "Ada", "tags": ["new"]}, {"name": "Bob", "tags": ["new"]}],
            "What is new\nAda<0>: new<1>\nnew<3>: Bob<2>",
        ),
        (
            [{"who": "he", "kind": "person"}, {"who": "he", "kind": "person"}],
            "First he<0> came, then he<2> left, as a person<1><3> does when he can.",
        ),
        (["张三", "李四", "张三"], "张三<0>见了李四<1>，李四问张三<2>。"),
        (
            [{"이름": "볼트", "수": 3}, {"이름": "너트", "수": 3}],
            "송장 3번\n볼트<0>는 3<1>개, 너트<2>는 3<3>개",
        ),
    ],
)
def test_each_value_has_its_own_place(answer, expected):
    source = expected
    for number in range(9):
        source = source.replace(f"<{number}>", "")
    assert marked(answer, source) == expected
