"""Where records go once stored: Solr, ActiveMQ, the embedded index and files. Plug-ins import from here."""

from webjig.sinks.contract import RefusedError, Sink, SinkError, send_in_halves, sink

__all__ = ["RefusedError", "Sink", "SinkError", "send_in_halves", "sink"]
