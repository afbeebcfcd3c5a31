"""A made-up site with a wiki, a blog and a hotel, whose pages link to each other's tools and views by chance."""

from tests.support.replies import Reply, anchors, moved, text

PRIVATE = '<meta name=robots content="noindex,nofollow">'
COUNT = 32


def tangled_site(chance):
    """Return the answers by target, and the missing targets that a check must report."""
    pages, faults = {}, set()

    def page(target, *links, head=""):
        pages[target] = f"<title>{target}</title>{head}<main>{target}{anchors(*links)}</main>"

    def fault():
        faults.add(target := f"/gone-{len(faults)}")
        return target

    for n in range(COUNT):
        history, edit, diff = (f"/w?title=A{n}&{query}" for query in ("action=history", "action=edit", "diff=1"))
        page(f"/wiki/A{n}", history, edit, f"/wiki/Links/A{n}", "/wiki/Tools")
        page(history, diff, f"/wiki/Links/A{n}", head=PRIVATE)
        page(edit, history, head=PRIVATE)
        page(diff, "/deleted-long-ago", head=PRIVATE)
        page(f"/wiki/Links/A{n}", history, edit, f"/w?title=Links/A{n}&days=1", head=PRIVATE)
        if chance.random() < 0.3:
            pages[f"/wiki/Links/A{n}"] = Reply("Nothing links here", 404)
        feed = f"<link rel=alternate type=application/rss+xml href=/blog/p{n}/feed>"
        page(f"/blog/p{n}", f"/blog/p{n}?reply=1", f"/book?post=p{n}&nights=1", head=feed)
        pages[f"/blog/p{n}/feed"], pages[f"/go/{n}"] = text("feed"), moved(f"/book?post=p{n}&nights=1")
        page(f"/blog/p{n}?reply=1", "?reply=2#gone", head=f"{PRIVATE}<link rel=canonical href=/blog/p{n}>")
        page(f"/book?post=p{n}&nights=1", *([fault()] if chance.random() < 0.1 else []), head=PRIVATE)
    page("/wiki/Tools", "/wiki/Version", "/wiki/Alone", fault(), head=PRIVATE)
    page("/wiki/Version", "/licence", "/wiki/Private", head=PRIVATE)
    page("/wiki/Alone", "/wiki/Private", fault())
    page("/wiki/Private", fault(), head=PRIVATE)
    starts = [f"/{kind}{n}" for kind in ("wiki/A", "blog/p") for n in range(COUNT)]
    others = [target for target in pages if not ("diff" in target or "Links" in target or "Version" in target)]
    for target in chance.sample(starts, 12):
        pages[target] += anchors(chance.choice(others))
    chance.shuffle(starts)
    page("/wiki/Alias", "/wiki/Links/A0")  # It shows another page, with that page's tools.
    page("/wiki/Links/A0", "/w?title=A0&action=history", "/w?title=A0&action=edit", "?days=1&limit=9", head=PRIVATE)
    page("/", *starts, "/wiki/Alias")
    return pages, faults
