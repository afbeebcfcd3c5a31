import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

PAGE = "---\n---\n"
SITE = {
    "_config.yml": """baseurl: /ants
permalink: pretty
timezone: Asia/Tokyo
future: false
plugins: [jekyll-relative-links, jekyll-redirect-from]
exclude: [notes]
collections:
  guides: {output: true, permalink: '/learn/:path/'}
  people: {output: false}
  tools: {output: true}
defaults:
  - {scope: {path: flat}, values: {permalink: '/:basename.html'}}
""",
    "index.md": """---
layout: page
---
[good permalink]({{ site.baseurl }}/about/) [dead file-name]({{ site.baseurl }}/pages/who/) [good base](/ants/about/)
[good filter]({{ '/about/' | relative_url }}) [dead filter]({{ "/gone/" | relative_url }})
[good prepend]({{ "/about/" | prepend: site.baseurl }}) [good redirect](old/) [good bare-redirect](older)
[good link]({% link pages/who.md %}) [good link-heading]({% link pages/who.md %}#dry-soil)
[dead link-heading]({% link pages/who.md %}#gone) [good post-url]({% post_url 2020-01-02-First_Nest %})
[good post](news/big/2020/01/02/First_Nest/) [dead post](2020/01/02/First_Nest/) [good slug](blog/2021/05/06/other/)
[good collection](learn/deep/dig/) [dead no-output](people/ann/) [good usual-collection](tools/spade/)
[good collection-file](learn/deep/a.png) [good default](one.html) [dead unpublished](hidden/) [dead excluded](notes/a/)
[good source](pages/who.md) [good source-heading](pages/who.md#dry-soil-1) [dead source](pages/gone.md)
[good own-id](about/#wet) [dead replaced-id](about/#wet-soil) [good block-id](about/#note) [good dash](about/#a--b)
[good flag](about/#using---deep) [dead flag](about/#using-deep)
[good digits](about/#1-über_all) [good included](about/#from-a-part) [good layout](#top-bar) [dead heading](#gone)
[good footnote](about/#fn:n) [good style](main.css) ![good image](ant.png) ![dead underscore](_private/a.png)
[good zone](2020/03/02/late/) [dead zone](2020/03/01/late/) [good utc](2020/04/02/plain/)
[good local](2020/05/01/local/)
[dead future](2999/01/01/later/) [good converted](shout/)
[good script](js/all.js)

<div markdown="1">
[dead in-html](lost/)
</div>

{% comment %}[comment](gone/){% endcomment %}
{% highlight md %}
[code](gone/)
{% endhighlight %}

Term
:   Text

    [dead in-definition](missing/)
""",
    "pages/who.md": """---
permalink: /about/
redirect_from: [/old/, /older]
---
## Dry soil
## Dry soil
## Wet soil {#wet}
## A -- b

## Using `--deep`
## 1. Über_all

Text.[^n] [good relative](../learn/deep/dig/)
{: #note}

{% include part.md %}

[^n]: A note.
""",
    "_includes/part.md": "## From a part\n",
    "_layouts/page.html": '<p id="top-bar"><a href="{{ site.baseurl }}/nowhere/">dead in-layout</a></p>{{ content }}',
    "_posts/2020-01-02-First_Nest.md": "---\ncategories: News big\n---\n",
    "blog/_posts/2020-01-03-second.md": "---\nslug: other\ndate: 2021-05-06 12:00:00\n---\n",
    "_posts/2020-03-01-late.md": "---\ndate: 2020-03-01 20:00:00 -0500\n---\n",
    "_posts/2020-04-01-plain.md": "---\ndate: 2020-04-01 20:00:00\n---\n",
    "_posts/2020-05-01-local.md": "---\ndate: 2020-05-01 20:00\n---\n",
    "_posts/2999-01-01-later.md": PAGE,
    "_plugins/upcase.rb": """class Upcase < Jekyll::Converter
  def matches(ext)
    ext =~ /^\\.upcase$/i
  end
  def output_ext(ext)
    ".html"
  end
  def convert(content)
    content.upcase
  end
end""",
    "shout.upcase": PAGE,
    "scripts.js": "---\npermalink: /js/all.js\n---\n",
    "_guides/deep/dig.md": PAGE + "[dead source-in-collection](../../pages/who.md)",
    "_guides/deep/a.png": "",
    "_people/ann.md": PAGE,
    "_tools/spade.md": PAGE,
    "flat/one.md": PAGE,
    "hidden.md": "---\npublished: false\n---\n",
    "notes/a.md": PAGE,
    "main.scss": PAGE + "a { color: red }",
    "ant.png": "",
    "_private/a.png": "",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    assert_agrees_with_build(tmp_path, SITE, ["jekyll", "build"], "_site", "https://ants.invalid/ants/")


def test_a_tag_that_would_stop_the_build_is_broken(tmp_path):
    text = "{% link gone.md %} {% post_url 2020-01-01-gone %} {% include gone.html a=1 %} {% link _x/a.md %}"
    text += "{% include  %} {% link _x/../a.md %}"
    files = {"_config.yml": "", "a.md": PAGE + text + "{% raw %}{% link b.md %}{% endraw %}", "_x/a.md": PAGE}
    expected = dict.fromkeys(["gone.md", "2020-01-01-gone", "gone.html", "_x/a.md", "_x/../a.md"], "broken")
    assert verdicts(repository(tmp_path, files)) == expected


def test_what_cannot_be_known_is_not_broken(tmp_path):
    links = {
        "{{ post.url }}": "skipped",
        "/feed.xml": "unverified",
        "/page2/": "unverified",
        "/assets/css/style.css": "unverified",
        "#version-2": "unverified",
        "/style.css": "unverified",
        "/plain.css": "broken",
        "/pages/": "broken",
        "#gone": "broken",
    }
    text = PAGE + "## Version {{ site.data.version }}\n" + " ".join(f"[a]({link})" for link in links)
    files = {"_config.yml": "theme: minima\npaginate: 5\nplugins: [jekyll-feed]", "a.md": text}
    files |= {"style.tailwindcss": PAGE, "plain.less": ""}
    assert verdicts(repository(tmp_path, files)) == links


@pytest.mark.parametrize(("gem", "verdict"), [("github-pages", "ok"), ("jekyll", "broken")])
def test_github_pages_turns_plugins_on(tmp_path, gem, verdict):
    files = {"_config.yml": "", "Gemfile": f"gem '{gem}'", "a.md": PAGE + "[a](b.html) [b](c/) [c](a.md)", "b.md": ""}
    files["c/README.md"] = "[on GitHub](../_config.yml)"
    expected = dict.fromkeys(["b.html", "c/", "a.md"], verdict) | {"../_config.yml": "ok"}
    assert verdicts(repository(tmp_path, files)) == expected


def test_settings_that_the_build_leaves_open(tmp_path):
    """GitHub publishes future posts. Without a time zone, the day is UTC's or the author's."""
    links = ["/2020/03/01/a.html", "/2020/03/02/a.html", "/2999/01/01/b.html", "/c.html", "#a--b"]
    files = {
        "_config.yml": "markdown: CommonMarkGhPages\nplugins: [jekyll-asciidoc]",
        "a.md": PAGE + "# A--b\n" + " ".join(f"[a]({link})" for link in links),
        "_posts/2020-03-01-a.md": "---\ndate: 2020-03-01 20:00:00 -0500\n---\n",
        "_posts/2999-01-01-b.md": PAGE,
        "c.adoc": "= C",
    }
    assert verdicts(repository(tmp_path, files)) == dict.fromkeys(links, "ok")


def test_a_site_needs_no_markdown(tmp_path):
    links = {"/about/": "ok", "/who.html": "broken", "/rss": "unverified"}
    files = {
        "_config.yml": "plugins: [jekyll-feed]",
        "_redirects": "/rss /feed.xml",
        "index.html": PAGE + "".join(f'<a href="{link}">a</a>' for link in links),
        "who.html": "---\npermalink: /about/\n---\n",
    }
    assert verdicts(repository(tmp_path, files)) == links | {"/feed.xml": "unverified"}
