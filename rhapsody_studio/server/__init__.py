"""`rhapsody serve`: the studio's pages and routes, over `api.studio`. docs/studio.md describes them."""
