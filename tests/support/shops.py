"""How common shop systems mark up a price: the usual form, and that of a sale with the former price first."""

_WOO = (
    '<span class="woocommerce-Price-amount amount"><bdi><span class="currency">$</span>{{{}}}.00</bdi></span>'
)
_DAWN = (
    '<div class="price {state}"><div class="price__container"><div class="price__regular">'
    '<span class="visually-hidden">Regular price</span>'
    '<span class="price-item price-item--regular">${now}.00 USD</span>'
    '</div><div class="price__sale"><span class="visually-hidden">Regular price</span>'
    '<span><s class="price-item price-item--regular">{was}</s></span><span class="visually-hidden">Sale price</span>'
    '<span class="price-item price-item--sale price-item--last">${now}.00 USD</span></div></div></div>'
)
PRICE_MARKUP = {
    "WooCommerce": (
        f'<span class="price">{_WOO.format(0)}</span>',
        f'<span class="price"><del aria-hidden="true">{_WOO.format(0)}</del>'
        '<span class="screen-reader-text">Original price was: ${0}.00.</span>'
        f'<ins aria-hidden="true">{_WOO.format(1)}</ins>'
        '<span class="screen-reader-text">Current price is: ${1}.00.</span></span>',
    ),
    "Shopify": (
        _DAWN.format(state="", now="{0}", was=""),
        _DAWN.format(state="price--on-sale", now="{1}", was="${0}.00 USD"),
    ),
    "Bootstrap": (
        "${0}.00",
        '<span class="text-muted text-decoration-line-through">${0}.00</span> ${1}.00',
    ),
    "Tailwind": (
        '<div class="mt-2 flex"><span class="font-bold text-gray-900">${0}.00</span></div>',
        '<div class="mt-2 flex"><span class="text-gray-500 line-through">${0}.00</span>'
        '<span class="font-bold text-red-600">${1}.00</span><span class="text-xs">Save $10.00</span></div>',
    ),
    "Magento": (
        '<div class="price-box"><span class="regular-price"><span class="price">{0},00 €</span></span></div>',
        '<div class="price-box"><p class="old-price"><span class="price">{0},00 €</span></p>'
        '<p class="special-price"><span class="price">{1},00 €</span></p></div>',
    ),
    "PrestaShop": (
        '<div class="product-price-and-shipping"><span class="price">${0}.00</span></div>',
        '<div class="product-price-and-shipping"><span class="regular-price">${0}.00</span>'
        '<span class="discount-amount">-$10.00</span><span class="price">${1}.00</span></div>',
    ),
    "words and raised cents": (
        "<p>${0}<sup>00</sup></p>",
        "<p>Was ${0}<sup>00</sup>, now ${1}<sup>00</sup></p>",
    ),
}
