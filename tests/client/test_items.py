from unfence import Client, Done, Item, Retry
from unfence.testing import Scripted


def events(*replies, target=list[int], **options):
    stream = Client(Scripted(*replies)).stream("Count.", target, items=True, **options)
    shown = {Item: lambda each: each.value, Retry: lambda _: "void", Done: lambda _: "done"}
    return [shown[type(event)](event) for event in stream if type(event) in shown]


def test_each_item_comes_once_and_fitted():
    assert events('[1, "2", 3]') == [1, 2, 3, "done"]


def test_an_item_comes_before_the_reply_has_ended():
    def model(messages):
        yield '[{"a": 1}, '
        raise AssertionError("the stream was read too far")

    stream = Client(model).stream("Count.", list[dict[str, int]], items=True)
    assert next(event for event in stream if isinstance(event, Item)) == Item((0,), {"a": 1})


def test_a_retry_voids_the_items():
    assert events('[1, 2, "many", 4]', "[1, 2, 3]") == [1, 2, "void", 1, 2, 3, "done"]


def test_items_of_a_draft_are_taken_back():
    assert events("[7, 8]\n</think>\n[1, 2]") == [7, 8, "void", 1, 2, "done"]


def test_items_that_only_the_whole_reply_shows_come_at_the_end():
    assert events('{"result": [1, 2]}') == [1, 2, "done"]
    assert events("[1, 2]", "[1, 2]", votes=2) == [1, 2, "done"]
