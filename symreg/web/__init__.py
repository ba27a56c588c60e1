"""The page of `symreg serve`: static files, and a server that hands each request to the public API."""
