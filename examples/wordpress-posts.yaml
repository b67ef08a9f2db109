# Every post as Markdown, each with all of its comments.
args: {site: null}
start: ${site}/wp-json/wp/v2/posts?per_page=100
each: "[]"
next: {header: Link}
key: url
fields:
  id: {json: id, hidden: true}
  url: link
  title: {json: title.rendered, css: body}  # The title is HTML, and this takes its text.
  published: {json: date_gmt, type: datetime}
  body: {json: content.rendered, type: markdown}
detail:
  url: ${site}/wp-json/wp/v2/comments?post=${id}&order=asc
  into: comments
  optional: true  # A blog may have no comment at all.
  each: "[]"
  next: {header: Link}
  fields: {author: author_name, text: {json: content.rendered, type: markdown}}
