"""A site of known shape, and troubles to put in front of it.

A trouble is a function of the request. It gives the answer to send in the page's place, or None.
"""

from tests.support.replies import Reply, after, anchors, status

WALL = Reply("<title>Just a moment...</title>", 403, headers={"cf-mitigated": "challenge"})


class TokenBucket:
    def __init__(self, rate, burst, refusal):
        self.refused = 0
        self._rate, self._burst, self._refusal = rate, burst, refusal
        self._tokens, self._filled_at = burst, 0.0

    def __call__(self, request):
        self._tokens = min(self._burst, self._tokens + (request.time - self._filled_at) * self._rate)
        self._filled_at = request.time
        if self._tokens >= 1:
            self._tokens -= 1
            return None
        self.refused += 1
        return self._refusal


def tree(pages, fan=8, dead_every=0):
    """The HTML by path, and the dead links. Each page is linked from one other only, and the last links to /gone."""
    dead = {number: f"/gone{number}" for number in range(0, pages, dead_every)} if dead_every else {}
    dead[pages - 1] = "/gone"
    html = {}
    for number in range(pages):
        below = [f"/{child}" for child in range(number * fan + 1, min(pages, (number + 1) * fan + 1))]
        links = anchors(*below, *filter(None, [dead.get(number)]))
        html[f"/{number or ''}"] = f"<title>Page {number}</title>{links}"
    return html, set(dead.values())


def plant_tree(server, pages, trouble=lambda _: None, latency=0.02, fan=8, dead_every=0):
    """Returns the dead links."""
    html, dead = tree(pages, fan, dead_every)

    def answer(request):
        instead = trouble(request)
        return after(latency, html.get(request.target, status(404)) if instead is None else instead)

    server.fallback = answer
    return dead
