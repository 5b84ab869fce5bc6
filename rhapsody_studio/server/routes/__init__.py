"""One module of routes for each page. They read requests, call the studio, and shape its answers."""
