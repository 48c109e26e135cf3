"""Where records go: Solr, ActiveMQ, the embedded index and files."""
