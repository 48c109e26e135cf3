"""Chromium's requests: navigations, background traffic, cookies, certificates and the address guard."""
