# Every page with its wikitext. The API's `continue` object holds the next request's parameters.
args: {site: null}
start: "${site}/api.php?action=query&format=json&formatversion=2\
  &generator=allpages&gaplimit=50&prop=revisions&rvprop=timestamp|content&rvslots=main"
each: query.pages
next: {json: continue, param: "*"}
key: id
fields:
  id: pageid
  title: title
  edited: {json: "revisions[0].timestamp", type: datetime}
  text: revisions[0].slots.main.content
