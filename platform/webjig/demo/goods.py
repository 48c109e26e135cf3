"""What the demo shop sells."""

from dataclasses import dataclass

_KINDS = {
    "Kitchen": ("kettle", "teapot", "colander", "ladle"),
    "Garden": ("trowel", "lantern", "watering can", "bird feeder"),
    "Study": ("desk lamp", "bookend", "pen tray", "letter rack"),
}
_MATERIALS = {"Copper": "darkens with age", "Enamel": "wipes clean", "Steel": "outlasts its owner"}


@dataclass(frozen=True)
class Good:
    sku: str
    title: str
    category: str
    price: float
    description: str
    stock: int


GOODS = [
    Good(
        f"P{number:03}",
        f"{material} {kind}",
        category,
        9.5 + number * 37 % 120,
        f"A {kind} for the {category.lower()}, in {material.lower()} that {virtue}.",
        number * 7 % 10,
    )
    for number, (category, kind, material, virtue) in enumerate(
        (
            (category, kind, material, virtue)
            for category, kinds in _KINDS.items()
            for kind in kinds
            for material, virtue in _MATERIALS.items()
        ),
        1,
    )
]
