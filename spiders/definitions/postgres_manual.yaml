# One item for each page of the PostgreSQL manual. Pass -a url=... to read a local copy.
start: https://www.postgresql.org/docs/15/index.html
follow:
  css: ".toc a, a[accesskey=n]"
fields:
  url: {value: "${page.url}"}
  title: title
  headings: {each: "h1, h2, h3"}
  first_paragraph: p
