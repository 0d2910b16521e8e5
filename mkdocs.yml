site_name: regulag
site_description: Gene regulatory networks from time-course expression data
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - Start here: index.md
  - Use:
      - Input: input.md
      - Preprocessing: preprocessing.md
      - Organisms and identifiers: organisms.md
      - Single cells: single-cells.md
      - Activity and regulons: regulons.md
      - Results: results.md
      - Conditions: conditions.md
      - Knock-outs and validation: experiments.md
      - Network formats: formats.md
      - Command line: command-line.md
      - R and Bioconductor: r.md
      - Genomes and clusters: scale.md
      - Data sets: datasets.md
  - Methods:
      - Real data: real-data.md
      - Kinetic: kinetic.md
      - MICRAT: micrat.md
      - DBNCS: dbncs.md
      - Comparison: comparison.md
      - Performance: performance.md
  - Python reference: api.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_root_full_path: false
            show_source: false
