# shellcheck shell=bash
# Sourced by scripts/test. Installs the generators that a `Layout` describes, and Zensical. Without one, its test skips.

# Each set has its own folder, because they need different versions of Vite, React and Zod.
install_node_generators() {
  local folder=.cache/$1 program=$2
  shift 2
  if [[ ! -x $folder/node_modules/.bin/$program ]]; then
    npm install --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts --legacy-peer-deps "$@" >&2 ||
      echo "WARNING: npm could not install $*, so our rules are not compared with them." >&2
  fi
}

install_node_generators more_generators astro \
  astro@5.16 @astrojs/starlight@0.36 @11ty/eleventy@3.1 mystmd@1.8 docsify@4.13
install_node_generators vuepress vuepress vuepress@2.0.0-rc.26 @vuepress/bundler-vite@2.0.0-rc.26 vue@3.5
install_node_generators docusaurus1 docusaurus-build docusaurus@1.14
if [[ ! -d .cache/mintlify/node_modules/@mintlify/link-rot ]]; then
  install_node_generators mintlify none @mintlify/link-rot@3.0.1419
fi
install_node_generators next_generators next \
  next@15.5 react@19.1 react-dom@19.1 typescript@5.9 nextra@4.2 fumadocs-core@15.7 fumadocs-mdx@11.10 typescript@5.9

for package in quarto=1.9 docfx=2.79; do
  if [[ ! -d .cache/${package%=*} ]] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.cache/${package%=*}" --override-channels --channel conda-forge \
      "$package" >&2 || { rm -rf ".cache/${package%=*}" && echo "WARNING: $package could not be installed." >&2; }
  fi
done

if [[ ! -x .cache/zensical/bin/zensical ]]; then
  { python3 -m venv .cache/zensical && .cache/zensical/bin/pip install --quiet 'zensical==0.1.6'; } >&2 ||
    echo "WARNING: Zensical could not be installed, so our rules are not compared with it." >&2
fi
