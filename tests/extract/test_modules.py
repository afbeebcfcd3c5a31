import pytest

import antcrawl
from antcrawl.extract.modules import imports_of
from tests.support.crawls import STORE, kept
from tests.support.replies import Reply

STATIC = [
    'import "./a.js"',
    "import{a as b}from'./a.js';",
    'import * as all from /* why */\n "./a.js" with {type: "json"}',
    'export * from "./a.js"; import b from "bare"',
    '// import "./no.js"\n/* import "./no.js" */ import "./a.js"',
    """x = 'import "./no.js"'; y = "\\" import './no.js'"; import "./a.js" """,
    'x = `import "./no.js" ${ {a: `from "./no.js"`}.a } import "./no.js"`; import "./a.js"',
    'x = /["`/]import "./; y = a / b; import "./a.js"; z = c / d',
    'function f() { return /"/ } i++ / 2; import "./a.js"',
    'Array.from("./no.js"); x.import("./no.js"); import("./no/" + name); import "./a.js"',
]


@pytest.mark.parametrize("script", STATIC)
def test_only_code_imports(script):
    start = script.index("./a.js")
    assert list(imports_of(script)) == [("./a.js", start, start + 6, False)]


def script(code):
    return Reply(code, type="text/javascript")


@pytest.fixture
def modules(site):
    site.routes = {
        "/": """<script type=importmap>{"imports": {"lib": "/lib.js", "all/": "/all/"}}</script>
            <script type=module src=js/main.js></script><script src=classic.js></script>
            <script type=module>import "./inline.js"; import "/gone.js"; import "all/b/c.js"</script>""",
        "/js/main.js": script('import "./deep"; import("./later.js")'),
        "/js/deep": script('export * from "../deeper.js"; import "./main.js"'),
        "/lib.js": script('import "./part.js"'),
        "/classic.js": script('import "./never.js"'),
        **dict.fromkeys(["/deeper.js", "/part.js", "/inline.js", "/all/b/c.js"], script("")),
    }


def test_assets_follow_static_imports(site, modules):
    antcrawl.crawl(site.url, store=STORE, assets=True, processes=1)
    assert set(kept(site)) == {*site.routes, "/gone.js"}
    (link,) = antcrawl.read_report(STORE).broken
    assert (link.url, link.sources[0].line) == (f"{site.url}/gone.js", 3)


def test_a_check_reads_no_script(site, modules):
    antcrawl.check(site.url, processes=1)
    assert {target for target in site.targets if "js" in target} == {"/js/main.js", "/classic.js"}
