"""Located values: every string is found where it is written, and nothing computed is taken for one."""

import json
import random

import pytest
import tomlkit
import yaml

from antcrawl.sources.generators.located import read_python, read_redirects, read_toml, read_yaml
from antcrawl.sources.generators.located_scripts import Scripts
from antcrawl.sources.navigation.keys import find


def read_script(path, text, **others):
    files = {path: text} | {f"/{name}.ts": text for name, text in others.items()}
    return Scripts(lambda name: files.get(name, "")).exported(path)


def random_data(chance, depth=0):
    def word():
        return "".join(chance.choices("ab/.#'\"é🐜 :=[]{},\\", k=chance.randint(1, 6))).strip() or "a"

    if depth and (depth > 3 or chance.random() < 0.4):
        return word()
    if depth and chance.random() < 0.5:
        return [random_data(chance, depth + 1) for _ in range(chance.randint(1, 3))]
    return {word(): random_data(chance, depth + 1) for _ in range(chance.randint(1, 3))}


@pytest.mark.parametrize(
    ("path", "read", "write", "read_one"),
    [
        ("/a.yml", read_yaml, lambda data: yaml.dump(data, allow_unicode=True), yaml.safe_load),
        ("/a.toml", read_toml, tomlkit.dumps, lambda text: tomlkit.parse(f"a = {text}")["a"]),
        ("/a.json", read_script, json.dumps, json.loads),
        ("/a.py", lambda *given: read_python(*given)["a"], lambda data: f"# é\na = {data!r}", eval),
    ],
)
def test_any_data_reads_back_and_each_span_holds_its_string(path, read, write, read_one):
    chance = random.Random(1)
    for _ in range(150):
        text = write(data := random_data(chance))
        located = read(path, text)
        assert located == data
        for match in find(located, "**"):
            assert read_one(text[match.value.start : match.value.end]) == match.value


@pytest.mark.parametrize(
    ("script", "links"),
    [
        ("export default {nav: [{link: 'a'}, {link: `b`}, /* {link: 'x'} */ {'link': \"c\"}]}", "abc"),
        ("const nav: Item[] = [{link: 'a'}]\nmodule.exports = {nav}", "a"),
        ("export default defineConfig({nav: own()})\nfunction own(): Item[] { return [{link: 'a'}]; }", "a"),
        ("const own = () => [{link: 'a'}] as Item[]\nexport default wrap({nav: [...own(), {link: 'b'}]})", "ab"),
        ("import {items as nav} from './other.js'\nexport default {nav}", "o"),
        ("import other from './other'\nexport default {...other}", "d"),
        ("export default async function () { const x = 1; return {nav: [{link: 'a'}]} satisfies Config }", "a"),
        ("export default {nav: [{link: base + 'x'}, {link: `${base}x`}, {link: at('x')}, {link: a ? 'x' : 'y'}]}", ""),
        ("export default {nav: [{link: 'x'}].map(prefixed)}", ""),
        ("export default {nav: prefixed('/guide', [{link: 'x'}])}", ""),
        ("const nav = [{link: 'x'}]\nnav.forEach(prefix)\nexport default {nav}", ""),
        ("function own(base) { return [{link: 'x'}] }\nexport default {nav: own('/a')}", ""),
        ("const unused = {nav: [{link: 'x'}]}\nexport default {}", ""),
        ("const nav = [...nav, {link: 'a'}]\nexport default {nav}", "a"),
        ("import nav from 'other'\nexport default {nav}", ""),
        ("export default }}) {nav: [", ""),
    ],
)
def test_only_a_scripts_plain_literals_are_values(script, links):
    other = "export const items = [{link: 'o'}]\nexport default {nav: [{link: 'd'}]}"
    assert "".join(one.value for one in find(read_script("/a.ts", script, other=other), "**.nav.link")) == links


def test_values_that_repeat_without_end_are_found_once():
    doubled = "".join(f"const a{n + 1} = [...a{n}, ...a{n}]\n" for n in range(40))
    script = read_script("/a.ts", f"const a0 = ['x']\n{doubled}export default a40")
    aliases = "a0: &a0 [x, *a0, !ENV y]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    assert [[one.value for one in find(data, "**")] for data in (script, read_yaml("/a", aliases))] == [["x"], ["x"]]


@pytest.mark.parametrize(
    ("read", "text"), [(read_yaml, "a: ["), (read_toml, "a = "), (read_script, "[" * 500)], ids=["yaml", "toml", "deep"]
)
def test_malformed_text_is_an_error(read, text):
    with pytest.raises(ValueError):
        read("/a.json", text)


def test_the_lines_of_a_redirects_file():
    rules = read_redirects("/_redirects", "# /x /y\n/a /b\n /c id=:id /d 200!\n/alone\n")["redirects"]
    assert [(rule["from"], rule["to"], rule["status"], rule["to"].at) for rule in rules] == [
        ("/a", "/b", 301, 11),
        ("/c", "/d", 200, 25),
    ]
