site_name: graphclust
site_description: Deep clustering of graphs, hypergraphs and interactions, without labels
# So that site/index.html also works when it is opened as a file.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network
  navigation_depth: 2
  sticky_navigation: false
extra_css: [site.css]
markdown_extensions:
  - def_list
  - toc: {permalink: true, toc_depth: 3}
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
  results/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]

# docs/hooks.py makes the pages that are not in docs/, and fills the section of models.
nav:
  - Home: README.md
  - install.md
  - Tutorials:
      - tutorial-own-data.md
      - tutorial-paper.md
  - How to:
      - own-data.md
      - links.md
      - outputs.md
      - command-line.md
      - python.md
      - sweeps.md
      - tuning.md
      - leaderboard.md
      - paper.md
      - adding-a-method.md
  - How it works:
      - methods.md
      - auto.md
      - preprocessing.md
      - architecture.md
  - Measurements:
      - results.md
      - accuracy.md
      - speed.md
  - Reference:
      - reference.md
      - datasets.md
      - glossary.md
  - Project:
      - CHANGELOG.md
      - CONTRIBUTING.md
  - Models: []
