# shellcheck shell=bash
# Sourced by scripts/test. Puts docusaurus and vitepress on PATH. Without them, the tests that build their sites skip.

if [[ ! -d .cache/node_generators/node_modules/@docusaurus/plugin-client-redirects ]]; then
  npm install --prefix .cache/node_generators --silent --no-audit --no-fund --ignore-scripts \
    vitepress@1.6 @docusaurus/{core,theme-classic,faster,plugin-client-redirects}@3.10 react@19 react-dom@19 >&2 ||
    echo "WARNING: npm could not install Docusaurus and VitePress, so our rules are not compared with them." >&2
fi
export PATH="$PATH:$PWD/.cache/node_generators/node_modules/.bin"
