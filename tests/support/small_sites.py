"""The smallest site of each generator, with a page to move."""

TEXT = "# Nests\n\nAnts dig them.\nThey are deep.\n"
MKDOCS = {"mkdocs.yml": "site_name: Ants\n", "docs/index.md": "# Ants\n", "docs/nest.md": TEXT}
HUGO = {"hugo.toml": "baseURL = 'https://ants.example/'\n", "content/_index.md": "# Ants\n", "layouts/a.html": ""}
JEKYLL = {"_config.yml": "plugins: [jekyll-redirect-from]\n", "index.md": "---\n---\n"}
MDBOOK = {
    "book.toml": "[book]\n",
    "src/SUMMARY.md": "- [A](a.md)\n- [N](nest.md)\n",
    "src/a.md": "A\n",
    "src/nest.md": TEXT,
}
SPHINX = {"docs/conf.py": "", "docs/index.rst": "Ants\n====\n", "docs/nest.rst": TEXT}
VITEPRESS = {"docs/.vitepress/config.ts": "export default {}\n", "docs/index.md": "# Ants\n", "docs/nest.md": TEXT}
QUARTO = {"_quarto.yml": "project:\n  type: website\n", "index.qmd": "A\n"}


def docusaurus(options=None, more="", before=""):
    plugins = f"  plugins: [['@docusaurus/plugin-client-redirects', {options}]],\n" if options else ""
    config = f"{before}export default {{\n  baseUrl: '/',\n  presets: [['classic', {{}}]],\n{more}{plugins}}}\n"
    return {"docusaurus.config.js": config, "docs/a.md": "# A\n", "docs/nest.md": TEXT}
