"""Keeps benchmarks off real networks."""

import socket
from pathlib import Path

_INTERFACES_WITH_IPV6 = Path("/proc/net/if_inet6")
_IPV4_ROUTES = Path("/proc/net/route")


def require_isolation() -> None:
    """Exits unless loopback is the only network: the sites link to real hosts, and peers may follow."""
    routed = {line.split()[0] for line in _IPV4_ROUTES.read_text().splitlines()[1:]}
    if _INTERFACES_WITH_IPV6.exists():
        routed |= {line.split()[-1] for line in _INTERFACES_WITH_IPV6.read_text().splitlines()}
    if others := sorted(routed - {"lo"}):
        raise SystemExit(f"this process can reach a network ({', '.join(others)}); start it with benchmarks/run")


def free_ports(count: int) -> list[int]:
    """Distinct loopback ports that nothing listens on."""
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
