"""Changes that a redesign makes to every page of a site. The values stay, and the markup does not."""

import random
import zlib

import turbohtml
from turbohtml import Element


def _scrambled(name, seed):
    return f"css-{zlib.crc32(f'{name}{seed}'.encode()):x}" if seed % 2 else f"ui-{name[::-1]}"


def rename_classes(tree, seed):
    for element in tree.select("[class], [id]"):
        for attribute in ("class", "id"):
            if names := element.attr(attribute):
                element.attrs[attribute] = " ".join(_scrambled(name, seed) for name in names.split())


def add_wrappers(tree, seed):
    chance = random.Random(seed)
    for tag in chance.sample(["h1", "h2", "p", "table", "ul", "section", "article", "pre"], 5):
        for element in tree.select(f"body {tag}"):
            element.wrap(Element(chance.choice(["div", "section"]) if tag == "h1" else "div"))


def move_blocks(tree, seed):
    """Rows of a table, and the blocks of the page's main part, trade places."""
    main = tree.select_one("main, body > div:has(h2)")
    for parent in (main, *tree.select("main tbody")):
        blocks = [child for child in parent.children if isinstance(child, Element)]
        if blocks and not parent.select_one(":scope > article"):
            for _ in range(1 + seed % 2):
                blocks.insert(0, blocks.pop())
            parent.extend([block.extract() for block in blocks])


def table_to_list(tree, seed):
    shapes = ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"), ("<ul>{}</ul>", "<li><b>{}:</b> {}</li>")
    whole, item = shapes[seed % 2]
    for table in tree.select("main table"):
        rows = (
            item.format(*(cell.inner_html for cell in row.select("th, td"))) for row in table.select("tr")
        )
        table.insert_adjacent_html("afterend", whole.format("".join(rows)))
        table.extract()


CHANGES = (rename_classes, add_wrappers, move_blocks, table_to_list)


def redesigned(html, changes, seed=0):
    tree = turbohtml.parse(html)
    for change in changes:
        change(tree, seed)
    return tree.html
