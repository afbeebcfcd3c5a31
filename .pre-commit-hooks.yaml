- id: antcrawl
  name: antcrawl (links between files)
  description: Finds links to missing files and headings in Markdown. Makes no request.
  entry: antcrawl check --no-external
  language: python
  types: [markdown]
  require_serial: true

- id: antcrawl-external
  name: antcrawl (all links)
  description: Checks the outside links of Markdown files too. Runs with --hook-stage manual.
  entry: antcrawl check
  language: python
  types: [markdown]
  require_serial: true
  stages: [manual]
