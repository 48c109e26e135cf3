"""parsel's translation of CSS to XPath, with "a + b" in a form that looks at one sibling and not at all."""

from cssselect.xpath import XPathExpr
from parsel.csstranslator import GenericTranslator, HTMLTranslator

_NEXT_SIBLING = "/following-sibling::*[1]/self::"


class HtmlTranslator(HTMLTranslator):
    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join(_NEXT_SIBLING, right)


class XmlTranslator(GenericTranslator):
    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join(_NEXT_SIBLING, right)
