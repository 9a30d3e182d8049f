"""One router for each page, and one for the JSON API. They read requests and call the library."""
