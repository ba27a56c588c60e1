"""The page: one set of static files, whose requests go to a server (`serve`) or to Pyodide in a worker (`site`)."""
