"""The HTTP/2 transport, on the h2 library. It is imported only when a request needs it.

It overrides a private name, `H2Connection._receive_goaway_frame`, so pyproject.toml gives h2 an upper bound.
"""
