"""Seeded extraction tasks with known answers. They need only Pydantic, so every contender can load them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator
from task import Task

FIRST_NAMES = ["Anna", "Omar", "Mei", "Lucas", "Priya", "Tom", "Sofia", "Kenji", "Grace", "Ivan", "Nora"]
LAST_NAMES = ["Berg", "Haddad", "Chen", "Silva", "Nair", "Walsh", "Rossi", "Sato", "Okafor", "Novak"]
CITIES = ["Denver", "Austin", "Boston", "Seattle", "Chicago", "Portland", "Dallas", "Miami", "Phoenix"]
JOBS = ["nurse", "teacher", "plumber", "chemist", "lawyer", "baker", "pilot", "dentist", "librarian"]
FIRMS = ["Northwind", "Contoso", "Initech", "Globex", "Fabrikam", "Hooli", "Vandelay", "Tailspin"]
PRODUCTS = ["lamp", "chair", "kettle", "backpack", "monitor", "blanket", "toaster", "helmet", "keyboard"]
COLORS = ["red", "blue", "green", "black", "white", "yellow", "grey", "pink"]

Answer = dict[str, Any]


def full_name(random: Random) -> str:
    return f"{random.choice(FIRST_NAMES)} {random.choice(LAST_NAMES)}"


class Person(BaseModel):
    name: str = Field(description="The person's full name")
    age: int = Field(description="Age in years")
    city: str = Field(description="Where the person lives")
    job: str = Field(description="The person's occupation")


def person(random: Random) -> tuple[str, Answer]:
    name, age, job = full_name(random), random.randint(23, 67), random.choice(JOBS)
    city, other_city = random.sample(CITIES, 2)
    years = random.randint(2, 5)
    text = random.choice(
        [
            f"{name}, {age}, is a {job} who moved from {other_city} to {city} {years} years ago.",
            f"After {years} years as a {job}, {name} turned {age} at home in {city}.",
            f"I'm {name}, a {job} living in {city}. I'm {age} and I was born in {other_city}.",
            f"{city} resident {name} ({age}) has worked as a {job} for {years} years.",
        ]
    )
    return text, {"name": name, "age": age, "city": city, "job": job}


class Address(BaseModel):
    city: str
    zip_code: str


class Customer(BaseModel):
    name: str
    address: Address


class Item(BaseModel):
    product: str
    quantity: int


class Order(BaseModel):
    order_id: int
    customer: Customer
    items: list[Item]


def order(random: Random) -> tuple[str, Answer]:
    number, name, city = random.randint(100, 999), full_name(random), random.choice(CITIES)
    zip_code = str(random.randint(10000, 99999))
    products = random.sample(PRODUCTS, random.randint(1, 2))
    items = [{"product": product, "quantity": random.randint(1, 9)} for product in products]
    goods = " and ".join(f"{item['quantity']} x {item['product']}" for item in items)
    text = random.choice(
        [
            f"Order {number}: {name} wants {goods}, shipped to {city}, zip code {zip_code}.",
            f"Please send {goods} to {name} in {city} (zip {zip_code}). This is order {number}.",
            f"{name} of {city}, {zip_code}, placed order {number} for {goods}.",
        ]
    )
    customer = {"name": name, "address": {"city": city, "zip_code": zip_code}}
    return text, {"order_id": number, "customer": customer, "items": items}


# Column names as in an old database: only the descriptions say what they hold.
class Shipment(BaseModel):
    party: str = Field(description="The name of the driver")
    loc: str = Field(description="The destination city")
    units: int = Field(description="The number of boxes")


def shipment(random: Random) -> tuple[str, Answer]:
    driver, firm = full_name(random), random.choice(FIRMS)
    origin, destination = random.sample(CITIES, 2)
    boxes, hours = random.randint(12, 60), random.randint(3, 11)
    text = random.choice(
        [
            f"{firm} sent {boxes} boxes from {origin} to {destination}. {driver} drove for {hours} hours.",
            f"It took driver {driver} {hours} hours to bring {boxes} boxes for {firm} from {origin} "
            f"to {destination}.",
            f"A {firm} truck left {origin} at {hours} am for {destination} with {boxes} boxes, "
            f"driven by {driver}.",
            f"{boxes} boxes reached {destination} from {origin} after {hours} hours. The carrier was {firm} "
            f"and the driver was {driver}.",
        ]
    )
    return text, {"party": driver, "loc": destination, "units": boxes}


class Expense(BaseModel):
    buyer: str
    category: Literal["meals", "transport", "lodging", "equipment"]


PURCHASES = {
    "meals": ["a pizza", "lunch at a diner", "sushi", "a sandwich and a coffee", "dinner with a client"],
    "transport": ["a taxi ride", "a train ticket", "a flight", "a bus pass", "a rental car"],
    "lodging": ["a hotel room", "two nights at an inn", "a motel stay", "a bed at a hostel", "a guest house"],
    "equipment": ["a laptop", "a power drill", "a printer", "a headset", "a camera"],
}


def expense(random: Random) -> tuple[str, Answer]:
    name, category = full_name(random), random.choice(list(PURCHASES))
    purchase, price = random.choice(PURCHASES[category]), random.randint(20, 400)
    text = random.choice(
        [f"{name} paid ${price} for {purchase}.", f"Receipt for {purchase}, ${price}, handed in by {name}."]
    )
    return text, {"buyer": name, "category": category}


class Ticket(BaseModel):
    reporter: str
    priority: Literal["low", "medium", "high"]


def ticket(random: Random) -> tuple[str, Answer]:
    name, product = full_name(random), random.choice(PRODUCTS)
    priority = random.choice(["low", "medium", "high"])
    text = random.choice(
        [
            f"{name} reports a broken {product}. Priority: {priority}.",
            f"A {priority} priority ticket from {name}: the {product} has not arrived.",
            f"The {product} came in the wrong size, writes {name}, who sets the priority to {priority}.",
            f"[{priority}] Refund for a {product}, opened by {name}.",
        ]
    )
    return text, {"reporter": name, "priority": priority}


class Listing(BaseModel):
    sku: str = Field(description="In upper case")
    rating: float = Field(ge=0, le=5)
    colors: list[str] = Field(json_schema_extra={"uniqueItems": True})

    @field_validator("sku")
    @classmethod
    def in_upper_case(cls, sku: str) -> str:
        if sku != sku.upper():
            raise ValueError("must be in upper case")
        return sku

    @field_validator("colors")
    @classmethod
    def without_repeats(cls, colors: list[str]) -> list[str]:
        if len(set(colors)) < len(colors):
            raise ValueError("must not hold the same color twice")
        return colors


def listing(random: Random) -> tuple[str, Answer]:
    sku = "".join(random.sample("ABDEGHKMRT", 2)) + str(random.randint(100, 999))
    written = random.choice([sku, sku.lower()])
    product, rating, votes = random.choice(PRODUCTS), random.randint(21, 49) / 10, random.randint(12, 95)
    first, second = random.sample(COLORS, 2)
    text = random.choice(
        [
            f"The {product} (SKU {written}) comes in {first} and {second}; {first} sells best. "
            f"{votes} buyers rated it {rating}.",
            f"SKU {written}: a {product} in {first} or {second}, with {votes} ratings that average {rating}.",
            f"Rated {rating} by {votes} people, {product} {written} is sold in {first} and {second} online, "
            f"and in {second} in stores.",
        ]
    )
    return text, {"sku": sku, "rating": rating, "colors": [first, second]}


@dataclass(frozen=True)
class Family:
    target: type[BaseModel]
    instruction: str
    make: Callable[[Random], tuple[str, Answer]]


FAMILIES = {
    "flat": Family(Person, "Extract the person from this text.", person),
    "nested": Family(Order, "Extract the order from this text.", order),
    "described": Family(Shipment, "Extract the shipment from this text.", shipment),
    "choice": Family(Expense, "Classify this expense.", expense),
    "named": Family(Ticket, "Extract the ticket from this text.", ticket),
    "constrained": Family(Listing, "Extract the product listing from this text.", listing),
}


def family_tasks(name: str, count: int, seed: int) -> Iterator[Task]:
    family = FAMILIES[name]
    for number in range(count):
        text, expected = family.make(Random(f"{name} {seed} {number}"))
        prompt = f"{family.instruction}\n\n{text}"
        yield Task(name, number, prompt, expected, family.target)
