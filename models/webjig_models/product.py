from webjig.plugin import Image, Model, Text, Url, Volatile


class Product(Model, key=["url"]):
    """Something for sale. A SKU is unique only within one shop, so it is not the key."""

    url: Url
    title: Text
    sku: str | None
    brand: str | None
    description: Text | None
    price: float | None
    currency: str | None
    in_stock: bool | None
    category: str | None
    tags: list[str]
    image: Image | None
    rating: float | None
    reviews: Volatile[int | None]
