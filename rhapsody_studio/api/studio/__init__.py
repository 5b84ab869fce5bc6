"""What the studio's pages do, with no HTTP in it. `studio.Studio` holds the parts together."""
