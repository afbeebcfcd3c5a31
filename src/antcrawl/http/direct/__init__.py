"""The transport for the usual request: a plain GET or HEAD over HTTP/1.1, with no proxy.

It uses httptools, which wraps the same parser as aiohttp does. It takes a fraction of the CPU of an aiohttp session,
and most runs never have to import aiohttp.
"""
