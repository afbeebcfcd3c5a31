import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts
from tests.support.repositories import check_files, written

LAYOUTS = {
    "layouts/single.html": "<main>{{ .Content }}</main>",
    "layouts/list.html": "<main>{{ .Content }}</main>",
    "layouts/_shortcodes/include.html": "{{ (.Page.GetPage (.Get 0)).RenderShortcodes }}",
    "layouts/_shortcodes/note.html": "{{ .Inner }}",
}
SITE = LAYOUTS | {
    "hugo.toml": """baseURL = 'https://ants.invalid/'
params.part = 'guide'
ignoreFiles = ['skipped\\.md$']
[permalinks]
posts = '/blog/:year/:month/:slug/'
[markup.goldmark.parser]
autoDefinitionTermID = true
[[module.mounts]]
source = 'content'
target = 'content'
[[module.mounts]]
source = 'manual'
target = 'content/guide/more'
""",
    "content/_index.md": """
[good page](/guide/dry-soil/) [dead case](/Guide/Dry-Soil/) [dead source](guide/Dry%20Soil.md) [good section](guide/)
[good slug](/guide/renamed/) [dead before-slug](/guide/a/) [good url](/elsewhere/) [good alias](/old/)
[good relative-alias](/guide/older/) [good permalink](/blog/2020/01/whats-new-in-1.0/) [dead post](/posts/first/)
[good param](/{{< param part >}}/) [dead param](/{{< param part >}}/gone/)
[good definition][d]
[good mount](/guide/more/see/) [dead draft](/draft/) [dead unrendered](/parts/one/) [dead in-bundle](/guide/nest/extra/)
[good ref]({{< ref "/guide/a.md" >}})
[good escaped-ref]({{< ref "/%47uide/a.md" >}})
[good bare-ref]({{% relref "b" %}}) [good ref-heading]({{< ref "guide/b#wet" >}})
[dead ref-heading]({{< ref "guide/b" >}}#wet-soil) [good repeat](/elsewhere/#a-b-1) [good term](/elsewhere/#a_term)
[good code](/elsewhere/#the-vect-type) [good dash](/elsewhere/#über--all) [good flag](/elsewhere/#use---force)
[good included](/elsewhere/#from-a-part) [good footnote](/elsewhere/#fn:1) [dead heading](#gone)
![good static](/ant.png) ![dead static](/gone.png) ![good resource](/guide/home/a.png) ![good loose](/guide/img/b.png)
[good slash](/blog/2019/03/ci/cd/) [dead slash](/blog/2019/03/ci-cd/) [good cascade](/short/tea/)
[dead cascade](/menu/a/)
[dead expired](/expired/) [dead its-alias](/was/) [dead future](/future/) [good due](/due/)
![dead of-draft](/later/a.png) [dead ignored](/skipped/)

[d]:
  {{< ref "b" >}}

{{< figure src="/ant.png" alt="good figure" >}} {{< figure src="/lost.png" alt="dead figure" >}}

{{% note %}} [dead in-shortcode](/lost/) {{% /note %}}

{{< highlight md >}}
[code](/gone/)
{{< /highlight >}}

`{{</* ref "gone" */>}}` http://localhost:1,http://localhost:2
""",
    "content/guide/Dry Soil.md": "[good sibling](../renamed/) [dead sibling](renamed/)",
    "content/guide/a.md": "+++\nslug = 'renamed'\naliases = ['/old', 'older']\n+++\n",
    "content/guide/b.md": """---
URL: /elsewhere
---
## Wet soil {#wet}
## A b
## A b
## The `Vec<T>` type
## Über -- all
## Use `--force`

`a_term`
: Text.[^n]

{{% include "/parts/one" %}}

[^n]: A note.
""",
    "content/guide/nest/index.md": "---\nslug: home\n---\n![good beside](a.png)",
    "content/guide/nest/extra.md": "",
    "content/guide/nest/a.png": "",
    "content/guide/img/b.png": "",
    "content/posts/first.md": '---\ntitle: "What\'s new in 1.0?"\ndate: 2020-01-02\n---\n',
    "content/draft.md": "---\ndraft: true\n---\n",
    "content/parts/_index.md": "---\ncascade: {build: {render: never}}\n---\n",
    "content/parts/one.md": "## From a part\n\n[good from-part](#wet)\n",
    "content/posts/second.md": "---\ntitle: CI/CD\npubdate: 2019-03-04T23:00:00-08:00\n---\n",
    "content/menu/_index.md": "---\ntitle: Menu\ncascade: {url: '/short/:slug/'}\n---\n",
    "content/menu/a.md": "---\ntitle: Tea\n---\n",
    "content/expired.md": "+++\nexpiryDate = 2020-01-01\naliases = ['/was']\n+++\n",
    "content/future.md": "---\ndate: 2999-01-01\n---\n",
    "content/due.md": "---\ndate: 2999-01-01\npublishDate: 2020-01-01\n---\n",
    "content/later/index.md": "---\ndraft: true\n---\n",
    "content/later/a.png": "",
    "content/skipped.md": "",
    "manual/c.md": '{\n"slug": "see",\n"note": "[gone](gone/)"\n}\n[good after-json](/)',
    "static/ant.png": "",
}
# Several languages also turn on the render hooks that Hugo comes with.
TRANSLATED = LAYOUTS | {
    "config/_default/hugo.yaml": "baseURL: https://ants.invalid/ants/\n",
    "config/_default/languages.yaml": "en: {weight: 1}\nfr: {weight: 2}\nde: {weight: 3, contentDir: german}\n",
    "content/a.md": """[good source](b.md#b) [dead source](gone.md) [good root](/b) [good french](/ants/fr/bee/)
[dead french](/ants/fr/a/) [good german](/ants/de/c/) [good other-language]({{< relref path="b" lang="fr" >}})
![good asset](logo.png) [dead heading](b.md#gone)""",
    "content/b.md": "# B",
    "content/x/nest/index.md": "[good beside-bundle](one/) [good above](../one.md) [good dotted](./one.md)",
    "content/x/one.md": "",
    "content/y/one.md": "",
    "content/b.fr.md": "---\nslug: bee\naliases: [/abeille]\n---\n[good relative](../../a/)",
    "german/c.md": "",
    "assets/logo.png": "",
}


@pytest.mark.service
@pytest.mark.parametrize(("files", "base"), [(SITE, "/"), (TRANSLATED, "/ants/")], ids=["plain", "translated"])
def test_verdicts_equal_those_on_the_built_site(tmp_path, files, base):
    assert_agrees_with_build(tmp_path, files, ["hugo"], "public", "https://ants.invalid" + base)


def test_pages_that_are_held_back_may_link_to_each_other(tmp_path):
    files = {
        "hugo.toml": "",
        "content/a/index.md": '---\ndraft: true\n---\n[a](/b/#b) [b](/b/#gone) ![c](a.png) {{< ref "b" >}} [d](/gone/)',
        "content/a/a.png": "",
        "content/b.md": "---\ndate: 2999-01-01\n---\n# B",
    }
    good, broken = ["/b/#b", "a.png", "b"], ["/b/#gone", "/gone/"]
    assert verdicts(repository(tmp_path, files)) == dict.fromkeys(good, "ok") | dict.fromkeys(broken, "broken")


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"hugo.toml": "buildFuture = true"}, "ok"),
        ({".github/workflows/a.yml": "run: hugo --minify -F"}, "ok"),
        ({"Makefile": "serve:\n\thugo server \\\n--buildFuture"}, "broken"),
    ],
)
def test_a_build_may_ask_for_future_pages(tmp_path, more, verdict):
    files = {"hugo.toml": "", "content/a.md": "[a](/b/)", "content/b.md": "---\ndate: 2999-01-01\n---\n"}
    assert verdicts(repository(tmp_path, files | more)) == {"/b/": verdict}


def test_a_layout_may_fill_a_page_with_sections(tmp_path):
    links = {"/stub/#any": "unverified", "/terms/#any": "unverified", "/plain/#any": "broken"}
    files = {
        "hugo.toml": "",
        "layouts/_default/glossary.html": '{{ range site.Data.terms }}<h2 id="{{ .id }}">{{ end }}',
        "layouts/_default/wide.html": "{{ .Content }}",
        "content/a.md": " ".join(f"[a]({link})" for link in links),
        "content/stub.md": "---\ntitle: Stub\n---\n",
        "content/terms.md": "---\nlayout: glossary\n---\nText",
        "content/plain.md": "---\nlayout: wide\n---\nText",
    }
    assert verdicts(repository(tmp_path, files)) == links


def test_a_shortcode_that_would_stop_the_build_is_broken(tmp_path):
    files = LAYOUTS | {"hugo.toml": "", "content/a.md": '{{< ref "gone" >}} {{% include "lost" %}}'}
    assert verdicts(repository(tmp_path, files)) == {"gone": "broken", "lost": "broken"}


def test_what_cannot_be_known_is_not_broken(tmp_path):
    unverified = ["/tags/dry-soil/", "/index.xml", "/api/v1/nest/", "/latest/a/", "/css/theme.css", "b.md", "/b/#any"]
    unverified += ["/elsewhere"]
    broken = ["/tags/gone/", "/api/gone/", "/gone/", "gone.md", "#gone"]
    links = dict.fromkeys(unverified, "unverified") | dict.fromkeys(broken, "broken") | {"{{< param x >}}": "skipped"}
    files = {
        "config.toml": "baseURL = '/'\ntheme = 'not-downloaded'",
        ".gitignore": "themes/",
        "content/a.md": "---\ntags: [Dry soil]\n---\n" + " ".join(f"[a]({link})" for link in links),
        "content/elsewhere.md": "---\nbuild: {render: link}\n---\n",
        "content/b.md": "{{% terms %}}",
        "content/api/_content.gotmpl": '{{ .AddPage (dict "path" (printf "v1/%s" .name)) }}',
        "layouts/index.redirects": "/latest/* /{{ site.Params.version }}/:splat\n",
        "layouts/shortcodes/terms.html": "{{ range site.Data.terms }}\n## {{ . }}\n{{ end }}",
    }
    assert verdicts(repository(tmp_path, files)) == links


@pytest.mark.parametrize(
    ("hook", "verdict"), [("(.Page.GetPage .Destination).Permalink", "ok"), (".Destination", "broken")]
)
def test_a_render_hook_that_looks_pages_up_lets_links_name_sources(tmp_path, hook, verdict):
    files = {"hugo.toml": "", "layouts/_markup/render-link.html": "{{ " + hook + " }}", "content/a.md": "[a](a.md)"}
    assert verdicts(repository(tmp_path, files)) == {"a.md": verdict}


def test_an_own_hook_may_or_may_not_translate_a_link(tmp_path):
    links = {"/food/#sugar": "ok", "/food/#zucker": "ok", "/food/#gone": "broken"}
    files = {
        "hugo.yaml": "languages: {en: {}, de: {}}",
        "layouts/_markup/render-link.html": "{{ .Page.GetPage .Destination }}",
        "content/food.md": "## Sugar",
        "content/food.de.md": "## Zucker",
        "content/nest.de.md": " ".join(f"[a]({link})" for link in links),
    }
    assert verdicts(repository(tmp_path, files)) == links


def test_a_word_that_the_render_hook_tests_for_is_unverified(tmp_path):
    hook = '{{ if eq .Destination "g" }}{{ partial "glossary" . }}{{ end }}'
    files = {"hugo.toml": "", "layouts/_markup/render-link.html": hook, "content/a.md": "[a](g) [b](h)"}
    assert verdicts(repository(tmp_path, files)) == {"g": "unverified", "h": "broken"}


def test_the_hosts_redirects_are_followed(tmp_path):
    links = {"/old/a/": "ok", "/old/gone/": "broken", "/moved": "ok", "/gone/": "broken"}
    files = {
        "hugo.toml": "",
        "static/_redirects": "/old/* /:splat\n/* /a/ 404",
        "netlify.toml": "[build]\npublish = 'public'\n[[redirects]]\nfrom = '/moved'\nto = '/a/'",
        "content/a.md": " ".join(f"[a]({link})" for link in links),
    }
    assert verdicts(repository(tmp_path, files)) == links | {"/a/": "ok"}


def test_a_mount_may_serve_several_languages_or_a_readme(tmp_path):
    config = "languages: {en: {}, fr: {}}\nmodule:\n  mounts:\n  - {source: README.md, target: content/about.md}\n"
    config += "  - {source: pages, target: content, sites: {matrix: {languages: [en, fr]}}}"
    files = {"hugo.yaml": config, "README.md": "[a](hugo.yaml)", "pages/a.md": "[a](/fr/a/) [b](/about/)"}
    assert verdicts(repository(tmp_path, files)) == dict.fromkeys(["hugo.yaml", "/fr/a/", "/about/"], "ok")


def test_another_programs_config_is_no_site(tmp_path):
    files = {"config.toml": "port = 80", "content/a.md": "[a](a.md)"}
    assert verdicts(repository(tmp_path, files)) == {"a.md": "ok"}


def test_a_formula_in_a_lists_fence_hides_no_later_heading():
    config = "baseURL = 'https://a.test/'\n[markup.goldmark.extensions.passthrough]\nenable = true"
    page = "- Write\n\n  ```\n  $$\n  a\n  $$\n  ```\n\n## Later\n\n[x](#later) [y](#gone)"
    assert written(check_files({"hugo.toml": config, "content/a.md": page}).broken) == {"#gone"}
