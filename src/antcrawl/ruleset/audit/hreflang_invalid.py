"""Warns of an hreflang annotation that Google cannot use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.model.page_facts import Mark
from antcrawl.ruleset.auditing import AuditRule, quoted
from antcrawl.ruleset.rule import Example

# These are the codes of ISO 639-1 and of ISO 3166-1.
_LANGUAGES = """
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee
    el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is
    it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms
    mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk
    sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi
    yo za zh zu
""".split()  # noqa: SIM905
_REGIONS = """
    ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq br bs bt bv bw by
    bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg eh er es et fi fj fk
    fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir
    is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc md me mf mg mh mk
    ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm
    pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st sv sx sy sz tc td tf
    tg th tj tk tl tm tn to tr tt tv tw tz ua ug um us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
""".split()  # noqa: SIM905
_CODE = re.compile(r"([a-z]{2})(?:-[a-z]{4})?(?:-([a-z]{2}))?")


class HreflangInvalid(AuditRule):
    """Google ignores the annotation, and may show readers the wrong language. The code must be `x-default`, or a
    language of ISO 639-1 with an optional script and an optional region of ISO 3166-1: `en-GB` and `zh-Hant`, but not
    `en_GB`, `en-UK` or `es-419`. The link must be in the `<head>` and have a full URL, and a code may name only one.

    Indexable pages are judged, by their `<link>`s, `Link` headers and sitemap entries.
    """

    code = "hreflang-invalid"
    summary = "An hreflang link has a wrong code, URL or place"
    only_indexable = in_template = True
    examples = (
        Example(
            {"index.html": '<link rel="alternate" hreflang="en-UK" href="https://example.com/">'},
            {"index.html": '<link rel="alternate" hreflang="en-GB" href="https://example.com/">'},
        ),
    )

    def check(self, page: IndexedPage) -> Iterator[Finding]:
        faults: defaultdict[str, list[Mark]] = defaultdict(list)
        named: dict[str, str] = {}
        for link in self.translations_of(page):
            code = link.hreflang.lower()
            if fault := _fault_of(code):
                faults[f"hreflang={quoted(link.hreflang)} {fault}"].append(link.mark)
            elif not link.is_in_head:
                faults["an hreflang link is outside the <head>"].append(link.mark)
            elif not link.mark.value.lower().startswith(("http://", "https://")):
                faults["an hreflang link has no full URL"].append(link.mark)
            elif named.setdefault(code, link.url) != link.url:
                faults[f"hreflang={quoted(link.hreflang)} names several URLs"].append(link.mark)
        for message, marks in faults.items():
            yield self.fault(page, message, message, at=marks)


@lru_cache(maxsize=1024)
def _fault_of(code: str) -> str | None:
    parts = _CODE.fullmatch(code)
    if parts is None:
        return None if code == "x-default" else "is not a code such as en, en-GB or zh-Hant"
    if parts[1] not in _LANGUAGES:
        return "names no language of ISO 639-1"
    return "names no region of ISO 3166-1" if parts[2] and parts[2] not in _REGIONS else None
