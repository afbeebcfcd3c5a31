"""Short views of a report, for comparing with the right answer."""


def findings(report, base="", verdict=None):
    """{URL: reason} for the links with this verdict, by default the broken and unverified ones.

    `base`, a server or a string, is cut from the front of each URL.
    """
    prefix = getattr(base, "url", base)
    wanted = [verdict] if verdict else ["broken", "unverified"]
    return {link.url.removeprefix(prefix): link.reason for link in report.links if link.verdict in wanted}


def broken(report, base=""):
    """The broken URLs of a run that could be made and left nothing in doubt."""
    assert report.error is None, report.error
    assert findings(report, base, "unverified") == {}
    return set(findings(report, base, "broken"))


def skipped(report, base=""):
    """{URL: reason}; needs a report made with `all=True`."""
    return findings(report, base, "skipped")


def entry(report, ending):
    """The one link whose URL ends like this."""
    matches = [link for link in report.links if link.url.endswith(ending)]
    assert len(matches) == 1, f"{len(matches)} of {[link.url for link in report.links]} end with {ending}"
    return matches[0]


def outcome(report, ending):
    link = entry(report, ending)
    return link.verdict, link.reason
