"""Chroma Cloud: a Chroma server with a key and quotas."""

from meno.indexes.chroma.server import ChromaServer


class ChromaCloud(ChromaServer):
    name = "chroma-cloud"
    usual_url = "https://api.trychroma.com"
    example_url = f"{usual_url}/TENANT/DATABASE"
    # The only quota that Meno's rows, filters and names can reach.
    most_records = 300
