"""What searching has in common for the embedded index and Solr, so that both find the same records."""
