"""Making a core or a collection."""

from contextlib import closing

from webjig.sinks.contract import FieldTypes
from webjig.sinks.solr.client import SolrClient, SolrReplyError
from webjig.sinks.solr.schema import SolrSchema
from webjig.sinks.solr.sink import declare_models

CREATE_SECONDS = 120
DEFAULT_CONFIG_SET = "_default"


def initialize(url: str, types: FieldTypes, shards: int, replicas: int, config_set: str | None) -> list[str]:
    """Makes what is missing, and says in a line each what that was."""
    with closing(SolrClient(url)) as client:
        done = []
        try:
            schema = SolrSchema(client)
        except SolrReplyError as error:
            if error.status not in (404, 405):
                raise
            done.append(_create(client, shards, replicas, config_set))
            schema = SolrSchema(client)
        added, warnings = declare_models(schema, types)
        return done + ([f"declared {len(added)} fields"] if added else []) + warnings


def _create(client: SolrClient, shards: int, replicas: int, config_set: str | None) -> str:
    def create(api: str, **settings: object) -> None:
        url = f"{client.root}/admin/{api}"
        client.call(url, seconds=CREATE_SECONDS, body=None, action="CREATE", name=client.core, **settings)

    if client.call(f"{client.root}/admin/info/system").get("mode") == "solrcloud":
        # With no configuration named, the collection gets a copy of the default to itself.
        named = {"collection.configName": config_set} if config_set else {}
        create("collections", numShards=shards, replicationFactor=replicas, waitForFinalState="true", **named)
        return f"created the collection {client.core}"
    # A standalone Solr has no call that copies a configuration set.
    config_set = config_set or DEFAULT_CONFIG_SET
    create("cores", configSet=config_set)
    return f"created the core {client.core}, which shares its schema with other cores made from {config_set}"
