start: http://127.0.0.1/page/0
follow: a
fields: {name: h1}
