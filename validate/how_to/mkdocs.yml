# The manual as a site: make site. Its menu follows docs/index.md (site_hooks.py).
site_name: colphys
docs_dir: ../../docs
site_dir: ../../build/site
use_directory_urls: false # so that the pages also open as plain files
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [site_hooks.py]
extra_css: [site.css]
theme:
  name: material
  font: false # nothing is fetched while reading
  palette: {primary: blue grey}
  icon: {logo: material/weather-partly-rainy}
  features: [content.code.copy, navigation.footer, search.highlight]
plugins:
  - search: {separator: '[\s\-,:=()\[\]/]+|\.(?!\d)'}
markdown_extensions:
  - tables
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # as GitHub's anchors
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
