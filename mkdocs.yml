site_name: dbscan
site_description: Exact DBSCAN and HDBSCAN clustering for Python, C++ and the command line
site_dir: build/site
use_directory_urls: false # So that the built site opens from the disk.
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
exclude_docs: "*.py*"
hooks: [docs/hooks.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, benchmarks/README.md, python/dbscan]

nav:
  - Home: index.md
  - Guide:
      - tutorial.md
      - choosing-eps.md
      - recipes.md
      - sparse-and-bits.md
      - scikit-learn.md
      - command-line.md
      - dask.md
      - cpp.md
  - Python reference:
      - reference.md
      - api/dbscan.md
      - api/hdbscan.md
      - api/results.md
      - api/eps.md
      - api/estimators.md
  - Background:
      - benchmarks.md
      - running-benchmarks.md
      - limits.md
      - how-it-works.md
      - contributing.md
      - changelog.md

theme:
  name: material
  font: false # The pages load nothing from other sites.
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [site.css]

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/hooks.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
