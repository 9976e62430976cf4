"""Forty requests to an assistant with three tools. Most need one call, four need two, and four need none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

from task import Task


def get_weather(city: str, unit: Literal["celsius", "fahrenheit"]) -> None:
    """Get the weather in a city."""


def set_timer(minutes: int) -> None:
    """Start a timer."""


def switch_light(room: str, on: bool) -> None:
    """Turn the light in a room on or off."""


def find_order(order_id: str) -> None:
    """Look up the status of an order."""


def add_to_cart(product: str, quantity: int) -> None:
    """Put a product in the cart."""


def tag_customer(email: str, tags: list[str]) -> None:
    """Add tags to a customer."""


def call(tool: Callable[..., None], *values: object) -> dict[str, Any]:
    return {"name": tool.__name__, "arguments": dict(zip(tool.__code__.co_varnames, values, strict=True))}


HOME = {
    "What is the weather in Lisbon, in celsius?": [call(get_weather, "Lisbon", "celsius")],
    "How warm is it in Denver? I use fahrenheit.": [call(get_weather, "Denver", "fahrenheit")],
    "Is it raining in Kyoto right now? Celsius, please.": [call(get_weather, "Kyoto", "celsius")],
    "Give me the temperature of Nairobi in fahrenheit.": [call(get_weather, "Nairobi", "fahrenheit")],
    "Wie ist das Wetter in Hamburg, in Celsius?": [call(get_weather, "Hamburg", "celsius")],
    "Set a timer for 12 minutes.": [call(set_timer, 12)],
    "The pasta needs nine minutes. Time it for me.": [call(set_timer, 9)],
    "Start a timer for half an hour.": [call(set_timer, 30)],
    "Count down 45 minutes, please.": [call(set_timer, 45)],
    "I need a two hour timer.": [call(set_timer, 120)],
    "Turn on the light in the kitchen.": [call(switch_light, "kitchen", True)],
    "Switch the bedroom light off.": [call(switch_light, "bedroom", False)],
    "It is too dark in the garage. Light, please.": [call(switch_light, "garage", True)],
    "Nobody is in the office, so kill the light there.": [call(switch_light, "office", False)],
    "Lights on in the hallway.": [call(switch_light, "hallway", True)],
    "Please turn off the attic light.": [call(switch_light, "attic", False)],
    "Get the weather in Oslo and in Madrid, in celsius.": [
        call(get_weather, "Oslo", "celsius"),
        call(get_weather, "Madrid", "celsius"),
    ],
    "Turn off the cellar light and set a timer for 5 minutes.": [
        call(switch_light, "cellar", False),
        call(set_timer, 5),
    ],
    "Thank you, that is all.": [],
    "What is the capital of Italy? One word.": [],
}
SHOP = {
    "Where is my order A-1042?": [call(find_order, "A-1042")],
    "Check the status of order 00731.": [call(find_order, "00731")],
    "Has order ZX90 been shipped yet?": [call(find_order, "ZX90")],
    "I am still waiting for order 55810. What happened?": [call(find_order, "55810")],
    "¿Dónde está mi pedido B-77?": [call(find_order, "B-77")],
    "Add 3 x kettle to my cart.": [call(add_to_cart, "kettle", 3)],
    "I would like to buy one helmet.": [call(add_to_cart, "helmet", 1)],
    "Put a toaster in the cart.": [call(add_to_cart, "toaster", 1)],
    "The product is blanket, and I want a dozen.": [call(add_to_cart, "blanket", 12)],
    "Add the keyboard to the cart, quantity 25.": [call(add_to_cart, "keyboard", 25)],
    "I will take the lamp, two of them.": [call(add_to_cart, "lamp", 2)],
    "Tag mei@example.com as vip.": [call(tag_customer, "mei@example.com", ["vip"])],
    "Give omar@example.org the tags new and student.": [
        call(tag_customer, "omar@example.org", ["new", "student"])
    ],
    "Label the customer ivan@example.net with wholesale.": [
        call(tag_customer, "ivan@example.net", ["wholesale"])
    ],
    "nora@example.com needs three tags: trial, europe, mobile.": [
        call(tag_customer, "nora@example.com", ["trial", "europe", "mobile"])
    ],
    "Add the tag overdue to tom@example.org.": [call(tag_customer, "tom@example.org", ["overdue"])],
    "Look up the orders C-1 and C-2.": [call(find_order, "C-1"), call(find_order, "C-2")],
    "Add one chair to the cart, and check order D-58.": [
        call(add_to_cart, "chair", 1),
        call(find_order, "D-58"),
    ],
    "Good morning!": [],
    "What is 2 plus 2? Just the number.": [],
}


def tool_tasks(count: int) -> Iterator[Task]:
    """`count` for each set of tools. A set's tasks stay together, so the server can cache its definitions."""
    sets = {
        "home": ((get_weather, set_timer, switch_light), HOME),
        "shop": ((find_order, add_to_cart, tag_customer), SHOP),
    }
    for family, (tools, requests) in sets.items():
        for number, prompt in enumerate(list(requests)[:count]):
            yield Task(family, number, prompt, requests[prompt], tools=tools)
