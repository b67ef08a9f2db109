# Every issue of a private repository, by an access token and the Link header.
args: {site: null, repository: null}
headers: {Authorization: "token ${env.GITEA_TOKEN}"}
start: ${site}/api/v1/repos/${repository}/issues?state=all&type=issues
each: "[]"
next: {header: Link}
key: number
fields:
  number: number
  title: title
  state: state
  author: user.login
  opened: {json: created_at, type: datetime}
  labels: {each: labels, json: name}
  body: body
