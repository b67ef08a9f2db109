fields:
  title: title
  headings: {each: h2}
