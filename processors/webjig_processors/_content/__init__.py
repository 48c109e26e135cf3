"""Finding the article or the product on a page of any site.

The underscore keeps the plug-in loader from importing this package, whose patterns take a while to compile.
"""
