"""Solr: declaring fields, sending records and searching them."""
