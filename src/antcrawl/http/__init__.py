"""One HTTP exchange: the transport, cookies, TLS, proxies and decoding."""
