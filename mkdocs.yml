# `mkdocs serve` shows the manual as a searchable site, and `mkdocs build` writes it to build/site.
site_name: scrapekit_suite
site_description: Write a definition, not a spider.
site_dir: build/site

# A page that is missing from `nav`, or a link or an anchor that leads nowhere, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme's fonts would come from another site.
  font: false
  palette: {primary: teal}
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]

plugins:
  - search:
      # So that a search for "min_items" finds SCRAPEKIT_MIN_ITEMS.
      separator: '[\s\-_.,:=()]+'

hooks: [scripts/site_hooks.py]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Home: index.md
  - Start:
      - start/install.md
      - start/first-definition.md
      - start/tutorial.md
      - start/from-scrapy.md
  - Guides:
      - guides/drafting.md
      - guides/workbench.md
      - guides/following-links.md
      - guides/paging.md
      - guides/logins.md
      - guides/javascript.md
      - guides/cleaning.md
      - guides/tables.md
      - guides/running.md
      - guides/saving.md
      - guides/changes.md
      - guides/python.md
      - guides/nightly.md
      - guides/failures.md
      - guides/testing.md
      - guides/resuming.md
      - guides/politeness.md
      - guides/proxies.md
      - guides/secrets.md
      - guides/project.md
      - guides/scrapyd.md
      - guides/many-machines.md
      - guides/extending.md
  - Reference:
      - Crawl files:
          - reference/keys.md
          - reference/crawl-file.md
          - reference/selectors.md
          - reference/fields.md
          - reference/page-formats.md
      - reference/commands.md
      - reference/settings.md
      - reference/limits.md
      - reference/browser.md
      - reference/python-api.md
      - reference/components.md
      - The five older languages:
          - reference/scrapekit.md
          - reference/datadef.md
          - reference/zscrape.md
          - reference/skrapr.md
          - reference/cspider.md
      - reference/glossary.md
  - speed.md
  - architecture.md
